package identity

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// fileName is the name of a principal's file, which can always be a key of a Kubernetes Secret.
//
//	ana              ana.json
//	ana@example.com  _ana_example.com-HASH.json
//
// The hash, 128 bits of the name's SHA-256, tells ana@example.com from ana+example.com. No principal's
// name begins with an underscore, so the two forms never meet.
func fileName(name string) string {
	safe := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name)
	if safe == name {
		return name + ".json"
	}
	return "_" + safe + "-" + Hash(name)[:32] + ".json"
}

// isFileOf also accepts the name as it is, which is how the first release stored every principal.
func isFileOf(file, name string) bool {
	return file == fileName(name) || norm.NFC.String(file) == name+".json"
}

func dir(dataDir string) string { return filepath.Join(dataDir, "principals") }

func path(dataDir, name string) string { return filepath.Join(dir(dataDir), fileName(name)) }

// filesOf returns the paths of a principal's files. There are two if one was copied to its other name.
func filesOf(dataDir, name string) (paths []string, err error) {
	entries, err := os.ReadDir(dir(dataDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if isFileOf(entry.Name(), name) {
			paths = append(paths, filepath.Join(dir(dataDir), entry.Name()))
		}
	}
	return paths, err
}
