package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/suite"
)

func isRecords(path string) bool { return strings.EqualFold(filepath.Ext(path), ".jsonl") }

// testFiles lists, once each, the files that a run's paths stand for. Every path must hold some.
func testFiles(paths []string, withRecords bool) (files []string, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := testFilesAt(path, withRecords)
		if err != nil {
			return nil, err
		}
		files = append(files, slices.DeleteFunc(found, func(file string) bool {
			repeated := seen[file]
			seen[file] = true
			return repeated
		})...)
	}
	return files, nil
}

func testFilesAt(path string, withRecords bool) (files []string, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
	case isRecords(path) && !withRecords:
		return nil, errors.New("records do not name their mandate: give --mandate FILE with " + path)
	case isRecords(path) || suite.IsTestFile(path):
		return []string{filepath.Clean(path)}, nil
	default:
		return nil, fmt.Errorf("%s is not a test file: give NAME.test.yaml, NAME.test.json, NAME.jsonl or a folder", path)
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("in %s: %w", path, err)
		case name != "." && entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), "."):
		case suite.IsTestFile(name) || withRecords && isRecords(name):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("the folder %s has no NAME.test.yaml or NAME.test.json (writ init writes one)", path)
	}
	return files, err
}
