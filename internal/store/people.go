package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
)

// Person is an approver who has come by single sign-on.
type Person struct {
	ID, Name string
	// Login is their latest.
	Login approval.Login
	// MayEnrolUntil is the end of the operator's leave to enrol one more passkey.
	MayEnrolUntil time.Time
}

// People returns all of them, by name.
func (v View) People() ([]Person, error) { return v.people(`ORDER BY approver`) }

// Person returns the one with that id, or nil.
func (v View) Person(id string) (*Person, error) {
	found, err := v.people(`WHERE approver_id = $1`, id)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

func (v View) people(clause string, args ...any) ([]Person, error) {
	var found []Person
	err := v.each(func(rows *sql.Rows) error {
		var p Person
		var login []byte
		var until int64
		if err := rows.Scan(&p.ID, &p.Name, &login, &until); err != nil {
			return err
		}
		p.MayEnrolUntil = time.UnixMicro(until)
		err := json.Unmarshal(login, &p.Login)
		found = append(found, p)
		return err
	}, `SELECT approver_id, approver, login, may_enrol_until FROM people `+clause, args...)
	return found, err
}

// NoteLogin stores a person's latest name and login.
func (tx *Tx) NoteLogin(id, name string, login *approval.Login) error {
	text, err := json.Marshal(login)
	tx.stageChange(nil, `INSERT INTO people (approver_id, approver, login) VALUES ($1, $2, $3)
		ON CONFLICT (approver_id) DO UPDATE SET approver = excluded.approver, login = excluded.login`,
		id, name, string(text))
	return err
}

// AllowEnrolment lets a person enrol one more passkey before that time, with its audit entry.
func (s *Store) AllowEnrolment(ctx context.Context, p Person, until time.Time, by Operator) error {
	return s.Update(ctx, func(tx *Tx) error {
		tx.stageChange(nil, `UPDATE people SET may_enrol_until = $1 WHERE approver_id = $2`, until.UnixMicro(), p.ID)
		e := by.event(audit.EnrolmentAllowed)
		e.Approvers, e.Account = []string{p.Name}, p.Login.Account
		tx.Log(e)
		return nil
	})
}

// EndAllowance uses up what AllowEnrolment gave.
func (tx *Tx) EndAllowance(id string) {
	tx.stageChange(nil, `UPDATE people SET may_enrol_until = 0 WHERE approver_id = $1`, id)
}
