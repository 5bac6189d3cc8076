// Package withhold takes out of an action what must not be kept. Before a decision, which needs the contents,
// Secrets takes out only what is recognised as a secret. For a file, Target and Parameters then list what stays,
// which is names, paths and options, so an argument that they have never heard of is withheld.
package withhold

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/policy/suite"
)

const (
	mark    = suite.Mark
	maxName = 4096
)

var (
	// places are the parameters in which a file or shell tool has a path.
	places = strings.Fields("absolute_path cwd dir_path directory file_path notebook_path path workdir")
	// sizes are the parameters in which it has a number that says how much to do. Any other may be a PIN.
	sizes   = strings.Fields("expected_replacements head head_limit limit offset tail timeout")
	changes = strings.Fields("add delete move update")

	userInfo = regexp.MustCompile(`(://[^/:]*:)[^/]*@`)
	toolName = regexp.MustCompile(`^mcp(/[\pL\pM\pN _.:@-]+){2}$`)
)

// Target returns what may be kept of an action's target.
func Target(kind, target string) string {
	kept := target
	switch {
	case kind == "process":
		kept = commandLine(target, 0)
	case kind == "network" || strings.Contains(target, "://"):
		kept = address(target)
	}
	// A map can make any argument the target, such as a statement of SQL.
	prose := kind != "file" && strings.Contains(kept, " ") && !toolName.MatchString(kept)
	if secret(kept) || kind != "process" && (!oneLine(kept) || prose) {
		return mark
	}
	return kept
}

// address leaves out a URL's password, query and fragment.
func address(url string) string {
	if at := strings.IndexAny(url, "?#"); at >= 0 && at < len(url)-1 {
		url = url[:at+1] + mark
	}
	return userInfo.ReplaceAllString(url, "${1}"+mark+"@")
}

// Parameters splits the parameters of an action with that kind and kept target.
func Parameters(kind, target string, all canonjson.Value) (kept, withheld []canonjson.Member) {
	for _, m := range all.Members {
		if _, _, named := credential.FindParameter(canonjson.Map(m)); secret(m.Name) || !oneLine(m.Name) {
			withheld = append(withheld, canonjson.Field(mark, m.Value))
		} else if !named && harmless(kind, target, m) {
			kept = append(kept, m)
		} else {
			withheld = append(withheld, m)
		}
	}
	return kept, withheld
}

func harmless(kind, target string, m canonjson.Member) bool {
	known, text := kind == "file" || kind == "process", m.Value.Text
	switch m.Value.Kind {
	case canonjson.Null, canonjson.Bool:
		return true
	case canonjson.Number:
		return known && slices.Contains(sizes, m.Name)
	case canonjson.String:
		return text == target || m.Name == "change" && slices.Contains(changes, text) ||
			known && slices.Contains(places, m.Name) && oneLine(text) && !secret(text)
	default:
		return false
	}
}

func oneLine(text string) bool { return len(text) <= maxName && !strings.ContainsFunc(text, breaks) }

func breaks(r rune) bool { return r == '\n' || r == '\r' || unicode.In(r, unicode.Zl, unicode.Zp) }

func secret(text string) bool {
	_, found := credential.InText(text)
	return found
}
