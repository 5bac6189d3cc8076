package target

import (
	"fmt"
	"strings"
)

var remedies = map[error]string{
	errParent:    "write the path that it leads to",
	errBackslash: "separate the host from the path with `/`",
	errLayers:    "write the characters themselves",
	errControl:   "remove it, and check for a backslash escape inside double quotes",
	errSpace:     "remove the space",
	errNoHost:    "write it as `scheme://host/`",
}

// CheckPrefix says what is wrong with a prefix that ends in "/", and how to mend it.
func CheckPrefix(prefix string) error {
	_, err := AppendFolded(nil, prefix, false)
	if u, isURL := splitURL(prefix); err == nil && isURL && !strings.EqualFold(u.scheme, "file") {
		if host, _, _ := u.hostAndPort(); host == "" {
			err = errNoHost
		}
	}
	return withRemedy("prefix", err)
}

func withRemedy(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the %s is unsafe because %w: %s", what, err, remedies[err])
}

// IsHome reports whether a prefix is "~/" or under it, in any spelling.
func IsHome(prefix string) bool { return strings.HasPrefix(FoldPrefix(prefix), Home) }

// FoldPrefix returns the folded form of a prefix that CheckPrefix accepts. For any other it returns
// "", which is above every target, so that a restriction is never lost.
func FoldPrefix(prefix string) string {
	folded, _ := AppendFolded(make([]byte, 0, len(prefix)+len(Relative)+1), prefix, false)
	return string(folded)
}
