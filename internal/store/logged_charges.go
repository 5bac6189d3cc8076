package store

import (
	"database/sql"
	"encoding/json"
	"regexp"
)

// searchStep is how many entries one query searches, so that each ends well within its time.
const searchStep = 20_000

var chargeIDPattern = regexp.MustCompile(`^chg_[A-Z2-7]{26,}$`)

// IsChargeID reports whether the text has the form of a charge's id.
func IsChargeID(text string) bool { return chargeIDPattern.MatchString(text) }

// loggedCharge is a charge as its leaf has it.
type loggedCharge struct {
	Index        int64  `json:"index"`
	ID           string `json:"charge_id"`
	RequestID    string `json:"request_id"`
	Caller       string `json:"caller"`
	MandateID    string `json:"mandate_ref"`
	ActionDigest string `json:"action_digest"`
}

// loggedCharges finds those of the ids that are charges'. A charge's row goes when it leaves its windows, and its
// entry stays, so the log is searched for the rest: once for all, from its end.
func (v View) loggedCharges(ids []string) (map[string]loggedCharge, error) {
	found, sought := map[string]loggedCharge{}, map[string]bool{}
	for _, id := range ids {
		if !IsChargeID(id) {
			continue
		}
		switch c, err := v.Charge(id); {
		case err != nil:
			return nil, err
		case c == nil:
			sought[id] = true
		default:
			found[id] = loggedCharge{c.Entry, id, c.RequestID, c.Caller, c.MandateID, c.ActionDigest}
		}
	}
	head, err := v.Head()
	for end := head.Tree.Size(); err == nil && end > 0 && len(sought) > 0; end -= searchStep {
		err = v.each(func(rows *sql.Rows) error {
			c, err := scanLoggedCharge(rows)
			if sought[c.ID] {
				found[c.ID] = c
				delete(sought, c.ID)
			}
			return err
		}, `SELECT leaf FROM entries WHERE idx >= $1 AND idx < $2 AND leaf LIKE '%"event":"charged"%'`, end-searchStep, end)
	}
	return found, err
}

func scanLoggedCharge(row Row) (c loggedCharge, err error) {
	leaf, err := scanOne[[]byte](row)
	if err == nil {
		err = json.Unmarshal(leaf, &c)
	}
	return c, err
}
