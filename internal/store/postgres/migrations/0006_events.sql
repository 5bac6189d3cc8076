-- +goose Up

-- A request can have several events waiting for one destination. happened is 0 in a row of the first release,
-- which is of the request's opening. Times here are in Unix microseconds.
ALTER TABLE outbox
    DROP CONSTRAINT outbox_request_id_destination_key,
    ADD COLUMN event TEXT NOT NULL DEFAULT 'approval.requested',
    ADD COLUMN happened BIGINT NOT NULL DEFAULT 0;

-- An open request whose approval or expiry a webhook is to hear of. state is "pending" or "approved", as last announced.
CREATE TABLE watched (
    request_id TEXT COLLATE "C" PRIMARY KEY,
    state      TEXT NOT NULL,
    expires    BIGINT NOT NULL
);

CREATE INDEX watched_by_expiry ON watched (expires);

-- No replica sends to the destination before until.
CREATE TABLE pauses (
    destination TEXT COLLATE "C" PRIMARY KEY,
    until       BIGINT NOT NULL
);

-- An older server would send every event as approval.requested.
UPDATE log_state SET needs_version = 6;
