package receipt

import (
	"errors"
	"fmt"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
)

// MaxEffectsBytes bounds the text of an action's effects.
const MaxEffectsBytes = 64 << 10

// Effects is what an action would do, in the tool's words.
type Effects struct {
	Summary string   `json:"summary"`
	Items   []string `json:"items"`
	State   string   `json:"state"`
}

// Check says why the effects cannot be put before a person.
func (e Effects) Check() error {
	size := len(e.Summary) + len(e.State)
	for _, item := range e.Items {
		size += max(len(item), 1) // empty items are not free
	}
	switch {
	case size > MaxEffectsBytes:
		return fmt.Errorf("effects hold %d bytes, and the limit is 64 KiB", size)
	case strings.TrimSpace(e.Summary) == "":
		return errors.New("effects.summary is required: say what would happen")
	}
	return nil
}

// Value is the effects as JSON, with all three fields present.
func (e Effects) Value() canonjson.Value {
	return canonjson.Map(
		canonjson.Field("summary", canonjson.Text(e.Summary)),
		canonjson.Field("items", canonjson.Texts(e.Items)),
		canonjson.Field("state", canonjson.Text(e.State)),
	)
}

// Digest is the effects_digest, in hex.
func (e Effects) Digest() string { return canonjson.Digest("writ-effects-v1", e.Value()) }
