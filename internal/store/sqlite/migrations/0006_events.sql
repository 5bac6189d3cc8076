-- +goose Up

-- A request can have several events waiting for one destination. happened is 0 in a row of the first release,
-- which is of the request's opening. Times here are in Unix microseconds.
CREATE TABLE outbox_of_events (
    id          TEXT PRIMARY KEY,
    request_id  TEXT NOT NULL,
    destination TEXT NOT NULL,
    attempts    INTEGER NOT NULL,
    due         INTEGER NOT NULL,
    event       TEXT NOT NULL DEFAULT 'approval.requested',
    happened    INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT INTO outbox_of_events (id, request_id, destination, attempts, due)
SELECT id, request_id, destination, attempts, due FROM outbox;

-- SQLite drops a constraint only with its table, and the index and the fence go too.
DROP TABLE outbox;
ALTER TABLE outbox_of_events RENAME TO outbox;
CREATE INDEX outbox_by_due ON outbox (destination, due);

-- +goose StatementBegin
CREATE TRIGGER fence_outbox_update BEFORE UPDATE ON outbox WHEN NOT (SELECT writing FROM log_state)
BEGIN SELECT raise(ABORT, 'a newer version of Writ has migrated the store: upgrade this server'); END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER fence_outbox_delete BEFORE DELETE ON outbox WHEN NOT (SELECT writing FROM log_state)
BEGIN SELECT raise(ABORT, 'a newer version of Writ has migrated the store: upgrade this server'); END;
-- +goose StatementEnd

-- An open request whose approval or expiry a webhook is to hear of. state is "pending" or "approved", as last announced.
CREATE TABLE watched (
    request_id TEXT PRIMARY KEY,
    state      TEXT NOT NULL,
    expires    INTEGER NOT NULL
) STRICT;

CREATE INDEX watched_by_expiry ON watched (expires);

-- No replica sends to the destination before until.
CREATE TABLE pauses (
    destination TEXT PRIMARY KEY,
    until       INTEGER NOT NULL
) STRICT;

-- An older server would send every event as approval.requested.
UPDATE log_state SET needs_version = 6;
