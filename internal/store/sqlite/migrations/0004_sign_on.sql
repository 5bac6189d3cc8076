-- +goose Up

-- Everyone who has come by single sign-on, with what their issuer last said. Times are in Unix microseconds.
CREATE TABLE people (
    approver_id     TEXT PRIMARY KEY,
    approver        TEXT NOT NULL,
    login           TEXT NOT NULL,
    may_enrol_until INTEGER NOT NULL DEFAULT 0
) STRICT;

-- It is empty for a session that a passkey began.
ALTER TABLE sessions ADD COLUMN login TEXT NOT NULL DEFAULT '';

-- A revoked passkey keeps its row, so that its invitation stays used and its holder's next is not their first.
ALTER TABLE passkeys ADD COLUMN revoked INTEGER NOT NULL DEFAULT 0;

-- An older server would accept a revoked passkey, and count a frozen approver.
UPDATE log_state SET needs_version = 4;
