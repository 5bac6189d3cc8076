package withhold

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/shell"
)

const (
	withheldField = "writ_withheld"
	// redacted stands for a secret in a command line. It is one plain word to a shell.
	redacted = "REDACTED"
)

var assignsSecret = regexp.MustCompile(`^\w+=` + redacted + `$`)

var processKey = sync.OnceValue(func() []byte { return []byte(rand.Text()) })

// Secrets returns the action without its secrets. It is marked, so that only a person can let it through, unless
// the secrets were all in the existing arguments. If they cannot be taken out safely it is returned whole, and so
// is denied. With a nil key, one secret is told from another only while this process runs.
func Secrets(draft action.Draft, existing []string, key func() []byte) canonjson.Value {
	given, whole := draft, draft.Document()
	if !holdsSecret(whole, draft.Parameters) {
		return whole
	}
	var found []string
	if what, holds := credential.InText(draft.Target); holds && draft.Kind == action.Process.String() {
		draft.Target, found = redactLine(draft.Target), []string{"operation.target holds what looks like " + what}
	}
	arguments := slices.Clone(draft.Parameters.Members)
	for i, m := range arguments {
		arguments[i].Value = withoutSecrets(m, func(what string) {
			if !slices.Contains(existing, m.Name) {
				found = append(found, "operation.parameters."+credential.Label(m.Name)+" holds what looks like "+what)
			}
		})
	}
	if draft.Parameters.Members = arguments; found != nil {
		draft.Withheld = found[0]
	}
	// An approval must serve only one secret.
	if key == nil {
		key = processKey
	}
	draft.IdempotencyKey = Digest(key(), canonjson.Append(nil, whole))
	if doc := draft.Document(); !holdsSecret(doc, draft.Parameters) {
		return doc
	}
	given.Links = nil // They may repeat the secret where nothing would know it, and cannot change a denial.
	return given.Document()
}

// Digest tells one withheld text from another. Without a key, whoever reads it could test guesses at a password.
func Digest(key, text []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil))
}

func holdsSecret(doc, parameters canonjson.Value) bool {
	_, found := (&action.Action{Document: doc, Parameters: parameters}).Credential()
	return found
}

// withoutSecrets refound the whole of each text that holds a secret, since one that is not recognised often
// stands beside it. What takes its place is an object, as a Digest is and for the same reason.
func withoutSecrets(m canonjson.Member, found func(what string)) canonjson.Value {
	v := m.Value
	if v.Kind == canonjson.String {
		what, secret := credential.InText(v.Text)
		if !secret {
			_, what, secret = credential.FindParameter(canonjson.Map(m))
		}
		if secret {
			found(what)
			return canonjson.Map(canonjson.Field(withheldField, canonjson.Text(what)))
		}
	}
	v.Items, v.Members = slices.Clone(v.Items), slices.Clone(v.Members)
	for i, item := range v.Items {
		v.Items[i] = withoutSecrets(canonjson.Member{Value: item}, found)
	}
	for i, inner := range v.Members {
		v.Members[i].Value = withoutSecrets(inner, found)
	}
	return v
}

// redactLine returns a command line with a plain word for each secret. If that could hide a command or a file
// from a restriction, as in `curl https://a:b&reboot&c@host`, it returns the line as it was.
func redactLine(line string) string {
	var b strings.Builder
	done := 0
	for _, s := range credential.Secrets(line) {
		secret := line[s.Start:s.End]
		if s.Start < done || strings.ContainsAny(secret, "$&* \t\r\n") || strings.Contains(secret, "/.") {
			return line
		}
		b.WriteString(line[done:s.Start] + redacted)
		done = s.End
	}
	hidden, read := b.String()+line[done:], false
	for _, parse := range []func(string, string) (shell.Line, error){shell.Parse, shell.ParseKnown} {
		before, err := parse(line, "/")
		after, errAfter := parse(hidden, "/")
		if (err == nil) != (errAfter == nil) || !slices.Equal(before.Files, after.Files) || !sameUses(before, after) ||
			!slices.EqualFunc(before.Commands, after.Commands, sameButForSecrets) {
			return line
		}
		read = read || err == nil
	}
	if !read {
		return line
	}
	return hidden
}

// sameUses passes over words that only may be files, and are secrets by themselves. As a path, a URL has
// lost a slash.
func sameUses(before, after shell.Line) bool {
	return slices.EqualFunc(before.Uses, after.Uses, func(a, b shell.Use) bool {
		return a == b || a.Maybe && b.Maybe && secret(strings.ReplaceAll(a.Written, ":/", "://"))
	})
}

// sameButForSecrets lets a word differ only if it is a secret by itself, which no mandate can name.
// The second half of an AWS key is not, so it must be a variable's value.
func sameButForSecrets(before, after shell.Command) bool {
	return slices.EqualFunc(before.Words, after.Words, func(a, b shell.Word) bool {
		return a.Unknown == b.Unknown && (secret(a.Text) || a.Text == b.Text || assignsSecret.MatchString(b.Text))
	})
}
