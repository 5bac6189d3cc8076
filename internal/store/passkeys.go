package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"

	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity/passkey"
)

// Holder is the approver that a passkey or a session belongs to. Name is empty for someone who comes by single
// sign-on, whose name may change.
type Holder struct {
	Name, ID string
}

// Passkey is an enrolled credential.
type Passkey struct {
	passkey.Credential
	Holder Holder
	// Revoked passkeys prove nothing.
	Revoked bool
}

// AddPasskey stores a credential, and with it the use of the invitation with that hash. The caller
// has seen that both are new.
func (tx *Tx) AddPasskey(p Passkey, invitation string) error {
	credential, err := json.Marshal(p.Credential)
	tx.indexed(passkey.Encode(p.ID))
	tx.stage(`INSERT INTO passkeys (id, approver, approver_id, invitation, credential) VALUES ($1, $2, $3, $4, $5)`,
		passkey.Encode(p.ID), p.Holder.Name, p.Holder.ID, invitation, string(credential))
	return err
}

// UpdatePasskey stores a credential's new counter.
func (tx *Tx) UpdatePasskey(c passkey.Credential) error {
	found, err := get(tx.View, passkeyKey(c.ID))
	if err != nil || len(found) == 0 {
		return err
	}
	p := found[0]
	credential, err := encodeRecord(&c, &p.Credential, p.source)
	if p.Credential = c; p.source != nil {
		p.source = credential
	}
	tx.stageChange(p, `UPDATE passkeys SET credential = $1 WHERE id = $2`, string(credential), passkey.Encode(c.ID))
	return err
}

// storedPasskey is a row of passkeys, and describes an update of one.
type storedPasskey struct {
	Passkey
	// source is the credential's text, if that has members which this version does not know.
	source []byte
}

const selectPasskeys = `SELECT approver, approver_id, credential, revoked <> 0 FROM passkeys `

func scanPasskey(row Row) (p storedPasskey, err error) {
	var credential []byte
	if err = row.Scan(&p.Holder.Name, &p.Holder.ID, &credential, &p.Revoked); err == nil {
		p.source, err = decodeRecord(credential, &p.Credential)
	}
	return p, err
}

// PasskeyKey declares calls of View.Passkey and Tx.UpdatePasskey.
func PasskeyKey(id []byte) Key { return passkeyKey(id) }

func passkeyKey(id []byte) lookup[storedPasskey] {
	type name string
	return lookup[storedPasskey]{
		name: name(id), query: selectPasskeys + `WHERE id = $1`, args: []any{passkey.Encode(id)}, scan: scanPasskey,
		follow: func(rows []storedPasskey, change any) []storedPasskey {
			if p, ok := change.(storedPasskey); ok && bytes.Equal(p.ID, id) {
				return []storedPasskey{p}
			}
			return rows
		},
	}
}

// Passkey returns the passkey with that credential id, or nil.
func (v View) Passkey(id []byte) (*Passkey, error) {
	found, err := get(v, passkeyKey(id))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return new(found[0].Passkey), nil
}

// AllPasskeys returns every passkey that was ever enrolled.
func (v View) AllPasskeys() ([]Passkey, error) {
	return v.passkeys(`ORDER BY approver, approver_id, id`)
}

// Passkeys returns all that an approver has ever enrolled.
func (v View) Passkeys(of Holder) ([]Passkey, error) {
	return v.passkeys(`WHERE approver_id = $1 AND approver = $2 ORDER BY id`, of.ID, of.Name)
}

// RevokePasskey ends a passkey and its holder's sessions, with an audit entry. It returns the passkey as it was,
// or nil if there is none.
func (s *Store) RevokePasskey(ctx context.Context, id []byte, by Operator) (*Passkey, error) {
	var p *Passkey
	if err := s.Update(ctx, func(tx *Tx) (err error) {
		if p, err = tx.Passkey(id); err != nil || p == nil || p.Revoked {
			return err
		}
		e := by.event(audit.PasskeyRevoked)
		e.Credential, e.Approvers = &p.Credential, []string{p.Holder.Name}
		if person, err := tx.Person(p.Holder.ID); err != nil {
			return err
		} else if person != nil {
			e.Approvers, e.Account = []string{person.Name}, person.Login.Account
		}
		tx.Log(e)
		tx.EndSessions(p.Holder)
		tx.stage(`UPDATE passkeys SET revoked = $1 WHERE id = $2`, by.At.UnixMicro(), passkey.Encode(id))
		return nil
	}); err != nil {
		return nil, err
	}
	return p, nil
}

// Credentials returns those that an approver can use at a relying party.
func (v View) Credentials(of Holder, partyID string) ([]passkey.Credential, error) {
	found, err := v.Passkeys(of)
	var credentials []passkey.Credential
	for _, p := range found {
		if p.PartyID == partyID && !p.Revoked {
			credentials = append(credentials, p.Credential)
		}
	}
	return credentials, err
}

// InvitationUsed reports whether the invitation with that hash has enrolled a passkey.
func (v View) InvitationUsed(hash string) (bool, error) {
	found, err := column[int](v, `SELECT 1 FROM passkeys WHERE invitation = $1`, hash)
	return len(found) > 0, err
}

func (v View) passkeys(where string, args ...any) ([]Passkey, error) {
	var found []Passkey
	err := v.each(func(rows *sql.Rows) error {
		p, err := scanPasskey(rows)
		found = append(found, p.Passkey)
		return err
	}, selectPasskeys+where, args...)
	return found, err
}
