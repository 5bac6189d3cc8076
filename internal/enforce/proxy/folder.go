package proxy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Folder returns the full path of the first of the folders with which a server's command ends, or "".
func Folder(command []string) (dir string) {
	for _, word := range slices.Backward(command[min(1, len(command)):]) {
		if _, value, ok := strings.Cut(word, "="); ok && word[0] == '-' {
			word = value
		}
		if rest, ok := strings.CutPrefix(word+"/", "~/"); ok {
			home, _ := os.UserHomeDir() // Without one, no such folder is found.
			word = filepath.Join(home, rest)
		}
		if info, err := os.Stat(word); err == nil && info.IsDir() {
			dir, _ = filepath.Abs(word)
		} else if dir != "" || !strings.HasPrefix(word, "-") {
			break
		}
	}
	return dir
}

// Top returns the top folder of the git repository that holds dir, or "".
func Top(dir string) string {
	for ; dir != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}
