package store

import (
	"database/sql"
	"encoding/json"

	"github.com/writ/writ/internal/identity/passkey"
)

// Holder is the approver that a passkey or a session belongs to.
type Holder struct {
	Name, ID string
}

// Passkey is an enrolled credential.
type Passkey struct {
	passkey.Credential
	Holder Holder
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
	credential, err := json.Marshal(c)
	tx.stage(`UPDATE passkeys SET credential = $1 WHERE id = $2`, string(credential), passkey.Encode(c.ID))
	return err
}

// Passkey returns the passkey with that credential id, or nil.
func (v View) Passkey(id []byte) (*Passkey, error) {
	found, err := v.passkeys(`WHERE id = $1`, passkey.Encode(id))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// Credentials returns those that an approver has enrolled for a relying party.
func (v View) Credentials(of Holder, partyID string) ([]passkey.Credential, error) {
	found, err := v.passkeys(`WHERE approver_id = $1 AND approver = $2 ORDER BY id`, of.ID, of.Name)
	var credentials []passkey.Credential
	for _, p := range found {
		if p.PartyID == partyID {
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
		var p Passkey
		var credential []byte
		if err := rows.Scan(&p.Holder.Name, &p.Holder.ID, &credential); err != nil {
			return err
		}
		err := json.Unmarshal(credential, &p.Credential)
		found = append(found, p)
		return err
	}, `SELECT approver, approver_id, credential FROM passkeys `+where, args...)
	return found, err
}
