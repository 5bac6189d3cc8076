package issuer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

// unmarshal takes names in their exact case, and refuses a repeated one, so a claim has one reading.
func unmarshal(payload []byte, into any) error { return json.Unmarshal(payload, into) }

// read takes the listed claims of a verified token. One that the token lacks is left out.
func (u *Users) read(payload []byte) (user *action.User, name string, err error) {
	var all map[string]jsontext.Value
	if err := unmarshal(payload, &all); err != nil {
		return nil, "", errors.New("is not a signed JWT")
	}
	if unmarshal(all[u.NameClaim], &name) != nil || name == "" {
		return nil, "", fmt.Errorf("has no text in the claim %q, which names the user", u.NameClaim)
	}
	// Some issuers send the mark as text. Any mark but true counts against the address.
	if mark, given := all["email_verified"]; given && string(mark) != `true` && string(mark) != `"true"` {
		var email string
		if unmarshal(all["email"], &email) == nil && strings.EqualFold(email, name) {
			return nil, "", errors.New("names the user by an e-mail address that its issuer has not verified")
		}
		delete(all, "email")
	}
	var members []canonjson.Member
	for _, claim := range slices.Compact(slices.Sorted(slices.Values(append([]string{"iss", "sub"}, u.Claims...)))) {
		if raw, given := all[claim]; given {
			value, err := canonjson.Parse(raw)
			if err != nil {
				return nil, "", fmt.Errorf("has a claim %q that cannot be read exactly: %w", claim, err)
			}
			members = append(members, canonjson.Field(claim, value))
		}
	}
	// By way of its text, so that the user is the same as when read back from a preview or the store.
	if user, err = action.ParseUser(string(canonjson.Append(nil, canonjson.Map(members...)))); err != nil {
		return nil, "", fmt.Errorf("cannot be used: %w", err)
	}
	return user, name, nil
}
