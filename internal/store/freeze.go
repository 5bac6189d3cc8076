package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/writ/writ/internal/audit"
)

// What can be frozen.
const (
	ScopeMandate  = "mandate"
	ScopeCaller   = "caller"
	ScopeApprover = "approver"
)

// Target is a mandate, a caller or an approver.
type Target struct{ Scope, Name string }

// Freeze is a target under which everything is denied.
type Freeze struct {
	Target
	Since time.Time
}

// Operator says who changes the store from the command line, when and why.
type Operator struct {
	Name, Reason string
	At           time.Time
}

func (o Operator) event(what string) audit.Event {
	return audit.Event{What: what, At: o.At, Actor: o.Name, Content: audit.Content{Text: o.Reason}}
}

// Freezes returns all that is frozen.
func (v View) Freezes() ([]Freeze, error) { return v.freezes(`ORDER BY scope, name`) }

// FrozenKey declares a call of View.Frozen.
func FrozenKey(caller, mandateID string) Key { return frozenKey(caller, mandateID) }

func frozenKey(caller, mandateID string) lookup[string] {
	type name [2]string
	return lookup[string]{
		name: name{caller, mandateID}, scan: scanOne[string], args: []any{ScopeCaller, caller, ScopeMandate, mandateID},
		query: `SELECT scope FROM freezes WHERE (scope = $1 AND name = $2) OR (scope = $3 AND name = $4) ORDER BY scope`,
	}
}

// Frozen returns the scope of a freeze that covers a caller's requests under a mandate, or else "".
func (v View) Frozen(caller, mandateID string) (string, error) {
	scopes, err := get(v, frozenKey(caller, mandateID))
	if len(scopes) == 0 {
		return "", err
	}
	return scopes[0], nil
}

// FrozenApproversKey declares a call of View.FrozenApprovers.
func FrozenApproversKey() Key { return frozenApproversKey() }

func frozenApproversKey() lookup[string] {
	type name struct{}
	return lookup[string]{
		name: name{}, scan: scanOne[string], args: []any{ScopeApprover}, query: `SELECT name FROM freezes WHERE scope = $1`,
	}
}

// FrozenApprovers returns the names under which approvers were frozen. The caller must not change them.
func (v View) FrozenApprovers() ([]string, error) { return get(v, frozenApproversKey()) }

func (v View) freezes(clause string, args ...any) ([]Freeze, error) {
	var found []Freeze
	err := v.each(func(rows *sql.Rows) error {
		var f Freeze
		var since int64
		err := rows.Scan(&f.Scope, &f.Name, &since)
		f.Since = time.UnixMicro(since)
		found = append(found, f)
		return err
	}, `SELECT scope, name, since FROM freezes `+clause, args...)
	return found, err
}

// SetFrozen freezes or unfreezes a target, with its audit entry. It writes nothing if that is so already.
func (s *Store) SetFrozen(ctx context.Context, t Target, frozen bool, by Operator) (bool, error) {
	var changed bool
	if err := s.Update(ctx, func(tx *Tx) error {
		found, err := tx.freezes(`WHERE scope = $1 AND name = $2`, t.Scope, t.Name)
		if changed = frozen != (len(found) > 0); err != nil || !changed {
			return err
		}
		e := by.event(audit.Frozen)
		if frozen {
			tx.stage(`INSERT INTO freezes (scope, name, since) VALUES ($1, $2, $3)`, t.Scope, t.Name, by.At.UnixMicro())
		} else {
			e.What = audit.Unfrozen
			tx.stage(`DELETE FROM freezes WHERE scope = $1 AND name = $2`, t.Scope, t.Name)
		}
		switch t.Scope {
		case ScopeCaller:
			e.Caller = t.Name
		case ScopeApprover:
			e.Approvers = []string{t.Name}
		default:
			e.MandateID = t.Name
		}
		tx.Log(e)
		return nil
	}); err != nil {
		return false, err
	}
	return changed, nil
}

// Claimed reports whether a server has ever used the store.
func (v View) Claimed() (bool, error) {
	known, err := column[string](v, `SELECT fingerprint FROM key_sets LIMIT 1`)
	return len(known) > 0, err
}
