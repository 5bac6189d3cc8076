-- +goose Up

-- Running sums of requests, under the hour or day (of UTC) in which they were opened. start is in Unix microseconds,
-- and wait is in seconds. first_entry and last_entry bound the indexes of the entries that opened them.
CREATE TABLE request_counts (
    figure      TEXT COLLATE "C" NOT NULL,
    mandate_id  TEXT COLLATE "C" NOT NULL,
    start       BIGINT NOT NULL,
    wait        BIGINT NOT NULL,
    private     BIGINT NOT NULL,
    requests    BIGINT NOT NULL,
    first_entry BIGINT NOT NULL,
    last_entry  BIGINT NOT NULL,
    PRIMARY KEY (figure, mandate_id, start, wait, private)
);

CREATE INDEX request_counts_by_start ON request_counts (figure, start);

-- An older server would store requests and not count them.
UPDATE log_state SET needs_version = 7;

-- Whoever opens the store and finds this row counts the requests that it has, and deletes the row.
INSERT INTO request_counts SELECT 'uncounted', '', 0, 0, 0, 0, 0, 0 WHERE EXISTS (SELECT 1 FROM requests);
