package demo

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	_ "github.com/ncruces/go-sqlite3/driver" // registers "sqlite3"

	"github.com/writ/writ/client"
)

const schema = `
CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT NOT NULL);
CREATE TABLE sessions (id INTEGER PRIMARY KEY, user_id INTEGER NOT NULL, device TEXT NOT NULL);
INSERT INTO users VALUES (41, 'user41@example.com'), (42, 'user42@example.com'), (43, 'user43@example.com');
INSERT INTO sessions (user_id, device) VALUES (41, 'laptop'), (42, 'laptop'), (42, 'phone'), (42, 'tablet');`

// users is the application's side: a database, and the two halves of a delete_user tool.
type users struct{ db *sql.DB }

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// plan is "what would happen".
func (u users) plan(ctx context.Context, id int64) (client.Plan, error) {
	effects, err := effectsOfDeleting(ctx, u.db, id)
	return client.Plan{Effects: effects, Action: client.Action{
		Agent: "support-agent", Kind: "administrative", Verb: "delete_user", Target: fmt.Sprintf("users/%d", id),
		Justification: "The customer asked to close the account.",
	}}, err
}

// execute is "do it". It looks again inside the transaction, in case a row changed after the grant.
func (u users) execute(ctx context.Context, id int64, approved client.Approved) (string, error) {
	tx, err := u.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
	if err != nil {
		return "", err
	}
	defer func() { _ = tx.Rollback() }()
	now, err := effectsOfDeleting(ctx, tx, id)
	if err != nil {
		return "", err
	}
	if now.State != approved.Effects.State {
		return "", errors.New("the user changed after the approval")
	}
	for _, statement := range []string{`DELETE FROM sessions WHERE user_id = ?`, `DELETE FROM users WHERE id = ?`} {
		if _, err := tx.ExecContext(ctx, statement, id); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("Deleted user %d, approved by %s.", id, strings.Join(approved.Grant.GetApprovers(), ", ")), tx.Commit()
}

func effectsOfDeleting(ctx context.Context, q querier, id int64) (client.Effects, error) {
	email, err := column(ctx, q, `SELECT email FROM users WHERE id = ?`, id)
	if err != nil || len(email) == 0 {
		return client.Effects{Summary: fmt.Sprintf("Nothing: there is no user %d", id)}, err
	}
	items, err := column(ctx, q, `SELECT 'End session ' || id || ' (' || device || ')' FROM sessions WHERE user_id = ? ORDER BY id`, id)
	state := sha256.Sum256(fmt.Appendf(nil, "%q %q", email, items))
	return client.Effects{
		Summary: fmt.Sprintf("Delete user %d (%s) for good", id, email[0]), Items: items, State: fmt.Sprintf("%x", state[:16]),
	}, err
}

func (u users) rows(ctx context.Context) ([]string, error) {
	return column(ctx, u.db, `SELECT id || '  ' || email || '  sessions: ' ||
		(SELECT count(*) FROM sessions WHERE user_id = users.id) FROM users ORDER BY id`)
}

func column(ctx context.Context, q querier, query string, args ...any) ([]string, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []string
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}
