package wire

import "github.com/writ/writ/internal/policy/action"

// Asked reads an action that the service has stored or sent, with what it verified of who asks. It checks
// no token, so it is not for what a caller sends.
func Asked(caller, actionJSON, userJSON string) *action.Action {
	a := action.Parse([]byte(actionJSON))
	a.Caller = caller
	a.User, _ = action.ParseUser(userJSON) // nil if there is none
	return a
}
