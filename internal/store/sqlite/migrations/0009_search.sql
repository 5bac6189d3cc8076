-- +goose Up

-- The tables named search_ are an index of the log, which follows it at a distance: size is how many entries it covers.
CREATE TABLE search_state (
    one  INTEGER PRIMARY KEY CHECK (one = 1),
    size INTEGER NOT NULL
) STRICT;

INSERT INTO search_state (one, size) VALUES (1, 0);

-- A request, or a Check that was charged. opened is its first entry and entries are all of them. Times here are in
-- Unix microseconds. agent is empty unless the leaf is too old to have one.
CREATE TABLE search_rows (
    opened  INTEGER PRIMARY KEY,
    id      TEXT NOT NULL,
    at      INTEGER NOT NULL,
    agent   TEXT NOT NULL,
    terms   TEXT NOT NULL,
    entries TEXT NOT NULL
) STRICT;

CREATE INDEX search_rows_by_id ON search_rows (id);

-- A block is a run of entries. A query's key is here for each block that opened a row which matches it.
CREATE TABLE search_keys (
    query INTEGER NOT NULL,
    block INTEGER NOT NULL,
    PRIMARY KEY (query, block)
) STRICT, WITHOUT ROWID;

-- latest is that of the rows in this block and all before it, and earliest that of this and all after. So both
-- grow with the block, even where replicas' clocks disagree.
CREATE TABLE search_blocks (
    block    INTEGER PRIMARY KEY,
    earliest INTEGER NOT NULL,
    latest   INTEGER NOT NULL
) STRICT;

CREATE INDEX search_blocks_by_earliest ON search_blocks (earliest, block);
CREATE INDEX search_blocks_by_latest ON search_blocks (latest, block);

-- The entries for changes to mandates, principals, issuers and keys, numbered from 0.
CREATE TABLE rule_changes (
    number INTEGER PRIMARY KEY,
    idx    INTEGER NOT NULL,
    at     INTEGER NOT NULL
) STRICT;
