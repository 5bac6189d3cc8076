-- +goose Up

-- Times here are in Unix microseconds, and sums are decimals as text. total and series are digests, of one
-- total and of its budget. running is all that was ever charged to the total and not released. For ranking
-- alone, used is what its window held at latest. entry is the audit entry that has its values of per.
CREATE TABLE totals (
    total   TEXT PRIMARY KEY,
    series  TEXT NOT NULL,
    running TEXT NOT NULL,
    latest  INTEGER NOT NULL,
    used    REAL NOT NULL,
    entry   INTEGER NOT NULL
) STRICT;

CREATE INDEX totals_by_use ON totals (series, used);

-- A row is a charge, or the release of the charge whose time is in undoes. opening is the total's running
-- sum just before it. A charge's amount becomes 0 when it is released.
CREATE TABLE spending (
    total   TEXT NOT NULL,
    at      INTEGER NOT NULL,
    series  TEXT NOT NULL,
    opening TEXT NOT NULL,
    amount  TEXT NOT NULL,
    undoes  INTEGER,
    PRIMARY KEY (total, at)
) STRICT, WITHOUT ROWID;

CREATE INDEX spending_by_age ON spending (series, at, total);
CREATE INDEX spending_releases ON spending (total, undoes) WHERE undoes IS NOT NULL;

-- record is the charge as JSON. It is kept until expires, so that it can be retried and released.
CREATE TABLE charges (
    id      TEXT PRIMARY KEY,
    attempt TEXT,
    at      INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    record  TEXT NOT NULL
) STRICT;

CREATE INDEX charges_by_attempt ON charges (attempt, at) WHERE attempt IS NOT NULL;
CREATE INDEX charges_by_expiry ON charges (expires);
