package identity

import (
	"time"

	"github.com/google/uuid"
)

// newID tells when it was made, which the first release's ids do not.
func newID() string { return uuid.Must(uuid.NewV7()).String() }

// Predates reports whether the principal had its id at that time. It is for what the first release
// issued and stored under a caller's name alone.
func (p *Principal) Predates(t time.Time) bool {
	id, err := uuid.Parse(p.ID)
	return err != nil || id.Version() != 7 || !time.Unix(id.Time().UnixTime()).After(t)
}
