-- +goose Up

-- A server writes only if it knows the version in needs_version, which it reads under the lock.
ALTER TABLE log_head RENAME TO log_state;
ALTER TABLE log_state ADD COLUMN needs_version BIGINT NOT NULL DEFAULT 2;

-- The first release knows nothing of that column. It reads log_head to see that the store is up, and
-- begins every write by locking it. A view with DISTINCT can be read, and cannot be locked.
CREATE VIEW log_head AS SELECT DISTINCT one, log_id, size, edge FROM log_state;
