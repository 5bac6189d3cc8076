package enforce

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	maxLinks     = 40
	maxPathBytes = 4096
	maxNameBytes = 255
	separator    = string(filepath.Separator)
)

// Spellings returns the absolute names by which a tool may reach path from cwd: first as written,
// then with symbolic links resolved. The file need not exist. A directory ends in "/".
//
// Some tools drop "x/.." before they open a path, and others leave it to the system, which follows x
// first. Where those differ, both are returned.
func Spellings(path, cwd string) ([]string, error) {
	if path == "" || len(path) > maxPathBytes || strings.ContainsRune(path, 0) {
		return nil, fmt.Errorf("a path is empty, holds a NUL or is longer than %d bytes", maxPathBytes)
	}
	readings, err := absolute(filepath.FromSlash(path), cwd)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, whole := range readings {
		clean := filepath.Clean(whole)
		names = append(names, clean)
		for _, name := range slices.Compact([]string{clean, whole}) {
			resolved, err := resolve(name)
			if err != nil {
				return nil, err
			}
			names = append(names, resolved)
		}
	}
	var spellings []string
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			name = strings.TrimSuffix(name, separator) + separator
		}
		if name = filepath.ToSlash(name); !slices.Contains(spellings, name) {
			spellings = append(spellings, name)
		}
	}
	return spellings, nil
}

func absolute(path, cwd string) ([]string, error) {
	switch {
	case filepath.IsAbs(path):
		return []string{path}, nil
	case path == "~" || strings.HasPrefix(path, "~"+separator):
		home, err := os.UserHomeDir()
		if err != nil || !filepath.IsAbs(home) {
			return nil, errors.New("a path begins with ~, and the home directory is not known")
		}
		// Not every tool expands it.
		if _, err := os.Lstat(filepath.Join(cwd, "~")); err == nil && filepath.IsAbs(cwd) {
			return []string{home + path[1:], cwd + separator + path}, nil
		}
		return []string{home + path[1:]}, nil
	case !filepath.IsAbs(cwd) || filepath.VolumeName(path) != "" || os.IsPathSeparator(path[0]):
		return nil, errors.New("a path is relative, and the directory that it starts from is not known: write it in full")
	}
	return []string{cwd + separator + path}, nil
}

// resolve is filepath.EvalSymlinks for a path whose end, or whose link's end, may not exist yet.
func resolve(path string) (string, error) {
	volume := filepath.VolumeName(path)
	done, rest := volume+separator, path[len(volume):]
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(done, name)
		info, err := os.Lstat(next)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) &&
			(len(name) <= maxNameBytes || !errors.Is(err, syscall.ENAMETOOLONG)) {
			return "", fmt.Errorf("a path cannot be resolved: %w", errors.Unwrap(err))
		}
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			done = next
			continue
		}
		// These name whichever process opens them, and the tool is not this process.
		if next == "/proc/self" || next == "/proc/thread-self" {
			return "", errors.New("a path leads through /proc/self, which differs for each process")
		}
		if links++; links > maxLinks {
			return "", fmt.Errorf("a path leads through more than %d symbolic links", maxLinks)
		}
		to, err := os.Readlink(next)
		if err != nil {
			return "", fmt.Errorf("a path cannot be resolved: %w", errors.Unwrap(err))
		}
		if filepath.IsAbs(to) {
			volume = filepath.VolumeName(to)
			done, to = volume+separator, to[len(volume):]
		}
		rest = to + separator + rest
	}
	return done, nil
}
