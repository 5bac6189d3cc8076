package internal_test

import (
	"os/exec"
	parent "path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/writ/writ/"

// layers lists the packages from the bottom. A package imports only its own layer and those below.
var layers = [][]string{
	{"approval", "document", "failure", "policy", "receipt", "wire/display"},
	{"gen", "platform/loopback", "platform/version", "policy/schema", "policy/starter", "policy/suite", "test/conformance", "wire"},
	{"client"},
	{"audit", "identity", "platform/folder", "store"},
	{"service"},
	{"api", "enforce"},
	{"server"},
	{"cli", "test/e2e", "test/faults", "tools", "server/cmd"},
}

// impure are the imports that the bottom layer does without.
var impure = []string{"os", "net", "net/http", "log", "log/slog", "crypto/rand", "math/rand", "math/rand/v2", "database/sql"}

func layerOf(path string) int {
	path = strings.TrimPrefix(strings.TrimPrefix(path, module), "internal/")
	for ; path != "."; path = parent.Dir(path) {
		if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, path) }); i >= 0 {
			return i
		}
	}
	return -1
}

func TestImportsPointDownward(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		own := layerOf(paths[0])
		if own < 0 {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module) && layerOf(imported) > own || own == 0 && slices.Contains(impure, imported) {
				t.Errorf("%s must not import %s", paths[0], imported)
			}
		}
	}
}
