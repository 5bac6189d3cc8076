package hook

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce"
)

// folder is the checkout or the home, as it was given and with symbolic links resolved. Both end in "/".
type folder struct{ given, resolved string }

// findWorkspace fails rather than leave a folder out, since restrictions on it would then miss.
func (e *event) findWorkspace() (err error) {
	// Only Claude Code's cwd follows cd. The other hosts may have inherited its variable.
	checkout := e.cwd
	if e.host.Name == "claude-code" {
		checkout = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), e.cwd)
	}
	if e.checkout, err = findFolder(checkout); err != nil {
		return fmt.Errorf("the project's directory (cwd, or CLAUDE_PROJECT_DIR) is not known: %w", err)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		home, err = accountHome()
	}
	if err == nil {
		e.home, err = findFolder(home)
	}
	if err != nil {
		return fmt.Errorf("the home directory (HOME) is not known: %w", err)
	}
	return nil
}

// accountHome is what a shell takes ~ for when HOME is not set.
func accountHome() (string, error) {
	account, err := user.Current()
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}

func findFolder(path string) (folder, error) {
	if !filepath.IsAbs(path) {
		return folder{}, errors.New("it is not an absolute path")
	}
	names, err := enforce.Spellings(path, "")
	if err != nil {
		return folder{}, err
	}
	return folder{asDirectory(names[0]), asDirectory(names[len(names)-1])}, nil
}

func asDirectory(path string) string { return strings.TrimSuffix(path, "/") + "/" }

func (f folder) linked() bool { return f.given != f.resolved }

// nameFor returns the name of the folder that a path goes by, so that ./ and ~/ hold for either.
func (f folder) nameFor(path string) string {
	name := f.resolved
	if strings.HasPrefix(asDirectory(path), f.given) && !f.holdsResolved(path) {
		name = f.given
	}
	return filepath.ToSlash(filepath.Clean(name))
}

// holdsResolved is for a link that leads below itself, where a path can begin with both names.
func (f folder) holdsResolved(path string) bool {
	return len(f.resolved) > len(f.given) && strings.HasPrefix(asDirectory(path), f.resolved)
}

// addFile also guesses at the path's name through a linked checkout or home. If /w leads to /mnt/w,
// then a denial of /w/key holds for /mnt/w/key.
func (e *event) addFile(verb, path string, parameters canonjson.Value) error {
	err := e.add("file", verb, path, parameters)
	for _, f := range []folder{e.checkout, e.home} {
		if rest, within := strings.CutPrefix(path, f.resolved); err == nil && within && f.linked() {
			err = e.guess(func() error { return e.add("file", verb, f.given+rest, parameters) })
		}
	}
	return err
}
