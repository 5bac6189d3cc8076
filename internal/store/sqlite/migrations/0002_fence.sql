-- +goose Up

-- A server writes only if it knows the version in needs_version, which it reads under the lock.
ALTER TABLE log_head RENAME TO log_state;
ALTER TABLE log_state ADD COLUMN needs_version INTEGER NOT NULL DEFAULT 2;

-- The first release knows nothing of that column. It reads log_head to see that the store is up, and
-- updates it with every audit entry. A view can be read, and cannot be updated.
CREATE VIEW log_head AS SELECT one, log_id, size, edge FROM log_state;

-- Each of its writes that has no audit entry meets one of the triggers below, but for the erasing of old
-- text, which means what it did. Whoever may pass them, a later migration included, sets writing to 1 and
-- back to 0 within their transaction.
ALTER TABLE log_state ADD COLUMN writing INTEGER NOT NULL DEFAULT 0;

-- +goose StatementBegin
CREATE TRIGGER fence_sessions_insert BEFORE INSERT ON sessions WHEN NOT (SELECT writing FROM log_state)
BEGIN SELECT raise(ABORT, 'a newer version of Writ has migrated the store: upgrade this server'); END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER fence_sessions_delete BEFORE DELETE ON sessions WHEN NOT (SELECT writing FROM log_state)
BEGIN SELECT raise(ABORT, 'a newer version of Writ has migrated the store: upgrade this server'); END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER fence_outbox_update BEFORE UPDATE ON outbox WHEN NOT (SELECT writing FROM log_state)
BEGIN SELECT raise(ABORT, 'a newer version of Writ has migrated the store: upgrade this server'); END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER fence_outbox_delete BEFORE DELETE ON outbox WHEN NOT (SELECT writing FROM log_state)
BEGIN SELECT raise(ABORT, 'a newer version of Writ has migrated the store: upgrade this server'); END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER fence_key_sets_insert BEFORE INSERT ON key_sets WHEN NOT (SELECT writing FROM log_state)
BEGIN SELECT raise(ABORT, 'a newer version of Writ has migrated the store: upgrade this server'); END;
-- +goose StatementEnd
