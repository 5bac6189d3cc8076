package store

import (
	"database/sql"
	"encoding/json"
	"time"

	"github.com/writ/writ/internal/approval"
)

// nonceMargin keeps a spent nonce past its expiry, for a replica whose slow clock would still accept it.
const nonceMargin = time.Hour

// nonceSpent describes the spending of a nonce.
type nonceSpent string

// NonceKey declares a call of Tx.SpendNonce.
func NonceKey(nonce string) Key { return nonceKey(nonce) }

// nonceKey need not follow the sweep, since a nonce that stays spent is only refused.
func nonceKey(nonce string) lookup[int] {
	type name string
	return lookup[int]{
		name: name(nonce), query: `SELECT 1 FROM spent_nonces WHERE nonce = $1`, args: []any{nonce}, scan: scanOne[int],
		follow: func(rows []int, change any) []int {
			if change == any(nonceSpent(nonce)) {
				return []int{1}
			}
			return rows
		},
	}
}

// SpendNonce records the use of a nonce, and reports false if it was spent before. It also sweeps
// out the nonces that have expired.
func (tx *Tx) SpendNonce(nonce string, expires, now time.Time) (bool, error) {
	spent, err := get(tx.View, nonceKey(nonce))
	if err != nil || len(spent) > 0 {
		return false, err
	}
	tx.stageChange(nil, `DELETE FROM spent_nonces WHERE expires < $1`, now.Add(-nonceMargin).UnixMicro())
	tx.stageChange(nonceSpent(nonce), `INSERT INTO spent_nonces (nonce, expires) VALUES ($1, $2)`,
		nonce, expires.UnixMicro())
	return true, nil
}

// Session is whose a session is.
type Session struct {
	Holder
	// Login is the single sign-on that began it, if one did.
	Login *approval.Login
}

// AddSession stores a session by the hash of its secret. It also sweeps out those that have expired.
func (tx *Tx) AddSession(hash string, s Session, expires, now time.Time) {
	var login []byte
	if s.Login != nil {
		login, _ = json.Marshal(s.Login) // texts and a time of today always marshal
	}
	tx.stageChange(nil, `DELETE FROM sessions WHERE expires <= $1`, now.UnixMicro())
	tx.stageChange(nil,
		`INSERT INTO sessions (secret_hash, approver, approver_id, expires, login) VALUES ($1, $2, $3, $4, $5)`,
		hash, s.Name, s.ID, expires.UnixMicro(), string(login))
}

// EndSessions deletes all that an approver has.
func (tx *Tx) EndSessions(of Holder) {
	tx.stageChange(nil, `DELETE FROM sessions WHERE approver_id = $1 AND approver = $2`, of.ID, of.Name)
}

// EndSession deletes a session, if there is one.
func (tx *Tx) EndSession(hash string) {
	tx.stageChange(nil, `DELETE FROM sessions WHERE secret_hash = $1`, hash)
}

// Session returns a session that has not ended or expired, or nil.
func (v View) Session(hash string, now time.Time) (*Session, error) {
	var s *Session
	err := v.each(func(rows *sql.Rows) error {
		s = new(Session)
		var login []byte
		if err := rows.Scan(&s.Name, &s.ID, &login); err != nil || len(login) == 0 {
			return err
		}
		return json.Unmarshal(login, &s.Login)
	}, `SELECT approver, approver_id, login FROM sessions WHERE secret_hash = $1 AND expires > $2`,
		hash, now.UnixMicro())
	return s, err
}
