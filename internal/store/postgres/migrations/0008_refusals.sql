-- +goose Up

-- Checks that did not permit. A row is never deleted: it is free while its id is NULL, and is then used again.
-- id is made of a quarter of an hour and a digest of the facts, and action is a digest of some of them.
-- batch names the write that last added to count. Times here are in Unix microseconds.
CREATE TABLE refusals (
    slot       BIGINT PRIMARY KEY,
    id         TEXT COLLATE "C" UNIQUE,
    batch      TEXT,
    first_time BIGINT,
    last_time  BIGINT,
    count      BIGINT,
    caller     TEXT,
    mandate_id TEXT,
    action     TEXT
);

CREATE INDEX refusals_by_time ON refusals (first_time, id);
CREATE INDEX refusals_by_caller ON refusals (caller, first_time);

-- The other facts of each slot's refusal, with a NUL after each.
CREATE TABLE refusal_texts (
    slot BIGINT PRIMARY KEY,
    text BYTEA NOT NULL
);

-- How many refusals found no room, by the hour in which they happened.
CREATE TABLE refusals_dropped (
    id         TEXT COLLATE "C" PRIMARY KEY,
    batch      TEXT NOT NULL,
    hour       BIGINT NOT NULL,
    caller     TEXT NOT NULL,
    mandate_id TEXT NOT NULL,
    count      BIGINT NOT NULL
);

CREATE INDEX refusals_dropped_by_hour ON refusals_dropped (hour);

-- A server must not write the refusals of an action that it queued before that time. action is a digest, or empty for all.
CREATE TABLE refusals_erased (
    action TEXT COLLATE "C" PRIMARY KEY,
    before BIGINT NOT NULL
);

CREATE INDEX refusals_erased_by_time ON refusals_erased (before);
