package proxy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// entries lists what the rule's tree holds, for a call on path. A tool that reads a tree may follow the links in
// it, so for a read there is also all that they lead to, by its full name.
func (r rule) entries(path string, args arguments) (entries, linked []string, err error) {
	if r.tree != r.path {
		root, err := args.texts(r.tree, false)
		if err != nil {
			return nil, nil, err
		}
		if path, err = r.within(root[0], args); err != nil {
			return nil, nil, err
		}
	}
	entries, links, err := beneath(path)
	for ; r.verb == "read" && err == nil && len(links) > 0; links = links[1:] {
		names, err := spellings(links[0])
		if err != nil {
			return nil, nil, err
		}
		to := names[len(names)-1]
		if slices.Contains(linked, to) {
			continue
		}
		inside, more, err := beneath(filepath.FromSlash(to))
		if err != nil {
			return nil, nil, err
		}
		linked, links = append(linked, to), append(links, more...)
		for _, name := range inside {
			linked = append(linked, to+name)
		}
		if len(linked) > maxActions {
			return nil, nil, errTooMany
		}
	}
	return entries, linked, err
}

// beneath lists what a directory holds, starting with "" for itself, and the full names of the links among that.
// For a file it lists nothing.
func beneath(path string) (entries, links []string, _ error) {
	if _, err := spellings(path); err != nil {
		return nil, nil, err
	}
	path = filepath.Clean(path)
	info, err := os.Stat(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case strings.ContainsAny(path, "*?") || missing && strings.ContainsAny(filepath.Base(path), "[{"):
		return nil, nil, fmt.Errorf("the path %q could be read as a pattern: name each file", path)
	case missing || err == nil && !info.IsDir():
		return nil, nil, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(entries) == maxActions:
			return errTooMany
		case name == ".":
			name = ""
		case entry.IsDir():
			name += "/"
		case entry.Type()&fs.ModeSymlink != 0:
			links = append(links, filepath.Join(path, name))
		}
		entries = append(entries, name)
		return nil
	})
	return entries, links, err
}
