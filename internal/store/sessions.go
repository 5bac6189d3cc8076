package store

import (
	"database/sql"
	"time"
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

// AddSession stores a session by the hash of its secret. It also sweeps out those that have expired.
func (tx *Tx) AddSession(hash string, of Holder, expires, now time.Time) {
	tx.stageChange(nil, `DELETE FROM sessions WHERE expires <= $1`, now.UnixMicro())
	tx.stageChange(nil, `INSERT INTO sessions (secret_hash, approver, approver_id, expires) VALUES ($1, $2, $3, $4)`,
		hash, of.Name, of.ID, expires.UnixMicro())
}

// EndSession deletes a session, if there is one.
func (tx *Tx) EndSession(hash string) {
	tx.stageChange(nil, `DELETE FROM sessions WHERE secret_hash = $1`, hash)
}

// Session returns the holder of a session that has not ended or expired, or nil.
func (v View) Session(hash string, now time.Time) (*Holder, error) {
	var holder *Holder
	err := v.each(func(rows *sql.Rows) error {
		holder = new(Holder)
		return rows.Scan(&holder.Name, &holder.ID)
	}, `SELECT approver, approver_id FROM sessions WHERE secret_hash = $1 AND expires > $2`, hash, now.UnixMicro())
	return holder, err
}
