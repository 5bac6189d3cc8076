-- +goose Up

-- Checks that did not permit. id is made of a quarter of an hour and a digest of the columns from caller to shadow.
-- batch names the write that last added to count. Times here are in Unix microseconds.
CREATE TABLE refusals (
    id           TEXT PRIMARY KEY,
    batch        TEXT NOT NULL,
    first_time   INTEGER NOT NULL,
    last_time    INTEGER NOT NULL,
    count        INTEGER NOT NULL,
    caller       TEXT NOT NULL,
    agent        TEXT NOT NULL,
    session      TEXT NOT NULL,
    on_behalf_of TEXT NOT NULL,
    mandate_id   TEXT NOT NULL,
    clause       TEXT NOT NULL,
    outcome      TEXT NOT NULL,
    code         TEXT NOT NULL,
    kind         TEXT NOT NULL,
    verb         TEXT NOT NULL,
    target       TEXT NOT NULL,
    subject      TEXT NOT NULL,
    counterparty TEXT NOT NULL,
    amount       TEXT NOT NULL,
    shadow       INTEGER NOT NULL
) STRICT;

CREATE INDEX refusals_by_time ON refusals (first_time, id);
CREATE INDEX refusals_by_caller ON refusals (caller, first_time, id);

-- Empty, but while an erasure writes the refusals afresh.
CREATE TABLE refusals_aside AS SELECT * FROM refusals;

-- How many refusals found no room, by the hour in which they happened.
CREATE TABLE refusals_dropped (
    id         TEXT PRIMARY KEY,
    batch      TEXT NOT NULL,
    hour       INTEGER NOT NULL,
    caller     TEXT NOT NULL,
    mandate_id TEXT NOT NULL,
    count      INTEGER NOT NULL
) STRICT;

CREATE INDEX refusals_dropped_by_hour ON refusals_dropped (hour);

-- A server must not write the refusals of an action that it queued before that time. action is a digest, or empty for all.
CREATE TABLE refusals_erased (
    action TEXT PRIMARY KEY,
    before INTEGER NOT NULL
) STRICT;

CREATE INDEX refusals_erased_by_time ON refusals_erased (before);
