package hook

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/policy/action"
)

// folder has the names of the checkout or the home. The first has no symbolic link in it. The others come from the
// host and never from a call, or a link that the agent made in /tmp would earn the checkout the permits of /tmp.
type folder []string

// findWorkspace fails rather than leave a folder out, since restrictions on it would then miss.
func (e *event) findWorkspace() (err error) {
	// The other hosts may have inherited Claude Code's variable.
	checkout, claude := cmp.Or(e.project, e.cwd), e.host.Name == "claude-code"
	if claude {
		checkout = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), e.cwd)
	}
	if e.checkout, err = findFolder(checkout); err != nil {
		return fmt.Errorf("the project's directory (cwd, or CLAUDE_PROJECT_DIR) is not known: %w", err)
	}
	if claude && filepath.IsAbs(e.cwd) {
		if name := e.otherName(e.checkout, filepath.ToSlash(filepath.Clean(e.cwd))); name != "" {
			e.checkout = append(e.checkout, name)
		}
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

func findFolder(dir string) (folder, error) {
	if !filepath.IsAbs(dir) {
		return nil, errors.New("it is not an absolute path")
	}
	names, err := enforce.Spellings(dir, "")
	if err != nil {
		return nil, err
	}
	return slices.Compact(folder{clean(names[len(names)-1]), clean(filepath.ToSlash(dir))}), nil
}

func clean(name string) string { return filepath.ToSlash(filepath.Clean(name)) }

// holds returns what follows the folder in a path that is under any of its names.
func (f folder) holds(file string) (rest string, within bool) {
	for _, name := range f {
		if rest, found := strings.CutPrefix(file, strings.TrimSuffix(name, "/")); found && (rest == "" || rest[0] == '/') {
			return rest, true
		}
	}
	return "", false
}

func below(dir, rest string) string { return strings.TrimSuffix(dir, "/") + rest }

// plain returns a path with the checkout and the home under their first names.
func (e *event) plain(file string) string {
	for _, f := range []folder{e.checkout, e.home} {
		if rest, within := f.holds(file); within {
			file = below(f[0], rest)
		}
	}
	return file
}

// guessOtherNames decides a file under each name of the checkout and the home. If /w leads to /mnt/w, then a
// denial of /w/key holds for /mnt/w/key, even if it comes after a permit for /mnt/w/.
func (e *event) guessOtherNames(verb, file string, parameters canonjson.Value) error {
	return e.guess(func() (err error) {
		for _, f := range []folder{e.checkout, e.home} {
			rest, within := f.holds(file)
			for i := 0; err == nil && within && len(f) > 1 && i < len(f); i++ {
				err = e.add("file", verb, below(f[i], rest), parameters)
			}
		}
		return err
	})
}

// otherName returns the start of a path, if that leads to the folder and is not among its names.
func (e *event) otherName(f folder, file string) string {
	if _, within := f.holds(file); within {
		return ""
	}
	for dir := path.Clean(file); len(dir) > 1 || dir == "~"; dir = path.Dir(dir) {
		resolved, known := e.resolved[dir]
		if !known {
			resolved, _ = filepath.EvalSymlinks(e.inHome(dir))
			e.resolved[dir] = resolved
		}
		if filepath.ToSlash(resolved) == f[0] {
			return dir
		}
	}
	return ""
}

func (e *event) inHome(file string) string {
	if rest, found := strings.CutPrefix(file, "~"); found {
		return e.home[0] + rest
	}
	return file
}

// names says what else the checkout and the home are called, by the host and in those paths.
// A name that only a path has works one way, and the file behind it is decided too.
func (e *event) names(files ...string) (links []action.Link) {
	room := action.MaxNames
	add := func(name string, f folder) {
		if name != "" && len(f) <= room && !slices.ContainsFunc(links, func(l action.Link) bool {
			return l.Path == name && l.Names[0] == f[0]
		}) {
			links, room = append(links, action.Link{Path: name, Names: f}), room-len(f)
		}
	}
	folders := []folder{e.checkout, e.home}
	for _, f := range folders {
		for i := 0; len(f) > 1 && i < len(f); i++ {
			add(f[i], slices.Delete(slices.Clone(f), i, i+1))
		}
	}
	for _, file := range files {
		for _, f := range folders {
			add(e.otherName(f, file), f)
		}
	}
	return links
}
