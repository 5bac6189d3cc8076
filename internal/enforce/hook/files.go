package hook

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce"
)

const (
	wildcards = `*?[]{}()\`
	// maxWalked bounds the search for the files that a pattern may match.
	maxWalked = 100_000
)

// file reads a tool that has its path under one of those arguments.
func file(verb string, names ...string) reader {
	return func(e *event) error {
		return e.each(names, func(path string) error { return e.path(verb, path, e.cwd, e.input) })
	}
}

func (e *event) path(verb, path, dir string, parameters canonjson.Value) error {
	defer e.oneThing(len(e.actions))
	// A host may trim a path before it opens it.
	if strings.TrimFunc(path, blank) != path {
		return errors.New("a path begins or ends with a space")
	}
	spellings, err := enforce.Spellings(path, dir)
	for i := 0; err == nil && i < len(spellings); i++ {
		// Of the host's names for the checkout and the home, only the real one needs a permit.
		if plain := e.plain(spellings[i]); plain == spellings[i] || !slices.Contains(spellings, plain) {
			err = e.add("file", verb, spellings[i], parameters)
		}
		err = cmp.Or(err, e.guessOtherNames(verb, spellings[i], parameters))
	}
	if err != nil || e.host.Name != "gemini" {
		return err
	}
	// Gemini CLI may take a path for a URL, drop a leading @, and undo percent escapes.
	if strings.HasPrefix(path, "file:") {
		return errors.New("a path is a file: URL")
	}
	if bare, found := strings.CutPrefix(path, "@"); found {
		return e.path(verb, strings.TrimLeft(bare, `/\`), dir, parameters)
	}
	if decoded, err := url.PathUnescape(path); err == nil && decoded != path {
		return e.path(verb, decoded, dir, parameters)
	}
	return nil
}

// replace refuses a relative path that leads nowhere, since Gemini CLI would then look for a file to edit.
func replace(e *event) error {
	path, _ := e.input.Get("file_path")
	if _, err := os.Stat(filepath.Join(e.cwd, path.Text)); err != nil && !filepath.IsAbs(path.Text) {
		return errors.New("there is no file at that relative path: write it in full")
	}
	return file("write", "file_path")(e)
}

// search reads a tool that looks through a directory. The pattern is decided as if it were a path, which
// catches one that names a restricted file or leaves the directory, though not each file that it matches.
func search(dirNames []string, patternNames ...string) reader {
	return func(e *event) error {
		dirs, err := e.texts(dirNames...)
		if first, _ := e.texts(dirNames[0]); len(first) == 0 {
			dirs = append(dirs, cmp.Or(e.cwd, "."))
		}
		for i := 0; err == nil && i < len(dirs); i++ {
			first := len(e.actions)
			if err = e.path("read", dirs[i], e.cwd, e.input); err != nil {
				break
			}
			err = e.each(patternNames, func(pattern string) error {
				if err := e.pattern(pattern, dirs[i]); err != nil {
					return err
				}
				return e.guess(func() error { return e.patternItems(pattern, dirs[i]) })
			})
			e.oneThing(first)
		}
		return err
	}
}

func (e *event) pattern(pattern, dir string) error {
	if _, _, err := splitPattern(pattern); err != nil {
		return err
	}
	if !filepath.IsAbs(pattern) && !strings.HasPrefix(pattern, "~/") {
		pattern = dir + "/" + pattern
	}
	return e.path("read", pattern, e.cwd, e.input)
}

// splitPattern returns the directory that holds all of a pattern's matches, and the text that they all end with.
func splitPattern(pattern string) (dir, ending string, err error) {
	first := strings.IndexAny(pattern, wildcards)
	if first < 0 {
		return pattern, "", nil
	}
	cut := strings.LastIndex(pattern[:first], "/") + 1
	// Braces and escapes can spell ".." or a leading "/" in many ways.
	leaves := regexp.MustCompile(`\.[][{},\\]*\.[][{},\\]*(/|,|}|$)|^[{},\\]+[/~]|^\{.*[{,][/~\\]|^\{(,|.*[{,][,}]).*[/~]`)
	if leaves.MatchString(pattern[cut:]) {
		return "", "", errors.New("a pattern may lead out of its directory: put that part before the first wildcard")
	}
	return cmp.Or(pattern[:cut], "."), pattern[strings.LastIndexAny(pattern, wildcards)+1:], nil
}

// readMany decides every file that a pattern may match, since the tool returns them whole.
func readMany(e *event) error {
	defaults, _ := e.input.Get("useDefaultExcludes")
	walked := 0
	return e.each([]string{"include", "paths"}, func(pattern string) error {
		dir, ending, err := splitPattern(pattern)
		if err != nil {
			return err
		}
		roots, err := enforce.Spellings(dir, e.cwd)
		if err != nil {
			return err
		}
		ending = strings.ToLower(ending[strings.LastIndex(ending, "/")+1:])
		visit := func(path string, entry fs.DirEntry, err error) error {
			switch walked++; {
			case walked > maxWalked:
				return errTooMany
			case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrNotExist): // The tool cannot read it either.
				return nil
			case err != nil:
				return err
			case entry.IsDir() && defaults.Text != "false" && !strings.HasSuffix(path, "/") && (entry.Name() == ".git" || entry.Name() == "node_modules"):
				return fs.SkipDir
			case entry.Type()&fs.ModeSymlink != 0 && isDir(path), !entry.IsDir() && strings.HasSuffix(strings.ToLower(path), ending):
				return e.path("read", path, e.cwd, canonjson.Map())
			}
			return nil
		}
		err = e.path("read", dir, e.cwd, canonjson.Map())
		for i := 0; err == nil && i < len(roots); i++ {
			if strings.HasSuffix(roots[i], "/") {
				err = filepath.WalkDir(roots[i], visit)
			}
		}
		return err
	})
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
