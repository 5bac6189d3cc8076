-- +goose Up

-- It tells a caller from an earlier one with the same name, and is empty in a request of the first release.
ALTER TABLE requests ADD COLUMN caller_id TEXT COLLATE "C" NOT NULL DEFAULT '';
