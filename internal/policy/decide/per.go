package decide

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

// MaxPerBytes bounds the folded value of a name in a budget's per.
const MaxPerBytes = 4 << 10

// These complete "the budget keeps a total for each NAME, and". None quotes a value.
var (
	errNoValue   = errors.New("it is missing or blank")
	errNotScalar = errors.New("it is a list or an object, where a text, a number or a boolean is needed")
	errNoCaller  = errors.New("the call has no verified caller")
	errNoUser    = errors.New("the call has no verified user")
	errLongValue = fmt.Errorf("it is longer than %d bytes", MaxPerBytes)
)

// value returns the folded value of a name in per, for the part that was just read.
func (b *bill) value(name string) (string, error) {
	if name == "target" {
		return b.target(), nil
	}
	if value, known := b.values[name]; known {
		return value, nil
	}
	text, err := written(b.action, name)
	if err != nil {
		return "", err
	}
	value := norm.NFC.String(string(target.AppendWord(nil, norm.NFC.String(text))))
	if value == "" {
		return "", errNoValue
	}
	if b.values == nil {
		b.values = map[string]string{}
	}
	b.values[name] = value
	return value, nil
}

// target names the part's target. Only a file's is a path that may start from the workspace.
func (b *bill) target() string {
	if b.s.hasWorkspace && b.s.folded.kind == action.File {
		return target.Identity(b.s.folded.target, &b.s.workspace)
	}
	return target.Identity(b.s.folded.target, nil)
}

func written(a *action.Action, name string) (string, error) {
	if path, found := strings.CutPrefix(name, mandate.PerParameters); found {
		return scalar(below(a.Parameters, path))
	}
	if path, found := strings.CutPrefix(name, mandate.PerUser); found {
		if a.User == nil {
			return "", errNoUser
		}
		// Claims are often named by URLs. A parameter is never looked up so, since an agent could add a decoy.
		if claim, whole := a.User.Claims.Get(path); whole {
			return scalar(claim)
		}
		return scalar(below(a.User.Claims, path))
	}
	if name == "caller" && a.Caller == "" {
		return "", errNoCaller
	}
	return map[string]string{
		"caller": a.Caller, "agent": a.Agent, "session": a.Session, "on_behalf_of": a.OnBehalfOf,
		"counterparty": a.Counterparty,
	}[name], nil
}

// below follows names with dots between them. It gives null for what is not there.
func below(v canonjson.Value, path string) canonjson.Value {
	for name := range strings.SplitSeq(path, ".") {
		v, _ = v.Get(name)
	}
	return v
}

func scalar(v canonjson.Value) (string, error) {
	switch v.Kind {
	case canonjson.Null:
		return "", errNoValue
	case canonjson.Array, canonjson.Object:
		return "", errNotScalar
	default:
		return v.Text, nil
	}
}
