package internal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const (
	module     = "github.com/writ/writ/"
	maxFolders = 20
)

// layers lists the packages from the bottom. A package imports only its own layer and those below.
// One that is not named is in the layer of the folder that holds it.
var layers = [][]string{
	pure: {"approval", "budget", "document", "failure", "policy", "receipt", "wire/display"},
	contract: {
		"activity", "gen", "platform", "policy/schema", "policy/starter", "policy/suite", "test/conformance", "wire",
	},
	{"audit", "identity", "store"},
	{"service"},
	{"api", "client", "enforce"},
	{"server"},
	{"cli", "server/cmd", "test", "tools"},
}

const (
	pure = iota
	contract
)

// The pure packages do no I/O, and have no clock or randomness. An import here stands for those below it too.
var (
	impureImports = []string{
		"crypto/rand", "crypto/tls", "database", "io/ioutil", "log", "math/rand", "net", "os", "plugin", "syscall",
		"golang.org/x/sys", "google.golang.org/grpc",
	}
	pureAfterAll = []string{"net/netip", "net/url", "google.golang.org/grpc/codes", "google.golang.org/grpc/status"}
	impureNames  = strings.Fields(`fmt.Print fmt.Printf fmt.Println fmt.Scan fmt.Scanf fmt.Scanln
		filepath.Abs filepath.EvalSymlinks filepath.Glob filepath.Walk filepath.WalkDir
		time.After time.AfterFunc time.NewTicker time.NewTimer time.Now time.Since time.Sleep time.Tick time.Until`)
)

func layerOf(pkg string) int {
	pkg = strings.TrimPrefix(strings.TrimPrefix(pkg, module), "internal/")
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, pkg) }); i >= 0 {
			return i
		}
	}
	return -1
}

// sources parses the module's files, for every system and build tag, and without the tests. Go's test cache
// tracks the files that a test reads itself, and not those that a command such as `go list` reads for it.
func sources(t *testing.T) map[string]*ast.File {
	t.Helper()
	root, files := os.DirFS(".."), map[string]*ast.File{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir():
			_, noModule := fs.Stat(root, name+"/go.mod")
			if base := entry.Name(); noModule == nil || base[0] == '.' || base == "testdata" || base == "node_modules" {
				return fs.SkipDir
			}
		case name == "go.mod":
			_, err = fs.ReadFile(root, name) // An upgrade can change what a library imports.
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			files[name], err = parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil || files["client/client.go"] == nil {
		t.Fatal("the sources were not read:", err)
	}
	return files
}

func imports(file *ast.File) (paths []string) {
	for _, spec := range file.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, "\"`"))
	}
	return paths
}

func TestImportsPointDownward(t *testing.T) {
	for name, file := range sources(t) {
		own := layerOf(path.Dir(name))
		if own < 0 {
			t.Errorf("%s is in no layer", name)
			continue
		}
		for _, imported := range imports(file) {
			if strings.HasPrefix(imported, module) && layerOf(imported) > own {
				t.Errorf("%s must not import %s, which is in a higher layer", name, imported)
			}
		}
	}
}

func TestPurePackagesDoNoIO(t *testing.T) {
	for name, file := range sources(t) {
		if layerOf(path.Dir(name)) != pure {
			continue
		}
		for _, imported := range imports(file) {
			within := func(parent string) bool { return strings.HasPrefix(imported+"/", parent+"/") }
			if slices.ContainsFunc(impureImports, within) && !slices.Contains(pureAfterAll, imported) {
				t.Errorf("%s is in a pure package, and must not import %s", name, imported)
			}
		}
		for node := range ast.Preorder(file) {
			if use, ok := node.(*ast.SelectorExpr); ok {
				if pkg, ok := use.X.(*ast.Ident); ok && slices.Contains(impureNames, pkg.Name+"."+use.Sel.Name) {
					t.Errorf("%s is in a pure package, and must not use %s.%s", name, pkg.Name, use.Sel.Name)
				}
			}
		}
	}
}

func TestTheClientLinksNeitherEngineNorServer(t *testing.T) {
	sources(t) // for the cache's sake
	out, err := exec.Command("go", "list", "-deps", module+"client").Output()
	if err != nil {
		t.Fatal(err)
	}
	for pkg := range strings.FieldsSeq(string(out)) {
		within := func(library string) bool { return strings.Contains(pkg, library) }
		if slices.ContainsFunc([]string{"cel.dev/", "/cel-go", "antlr", "mvdan.cc/sh"}, within) ||
			strings.HasPrefix(pkg, module+"internal/") && layerOf(pkg) > contract {
			t.Errorf("every program that uses the client would link %s", pkg)
		}
	}
}

func TestInternalCanBeTakenInAtAGlance(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	if folders := slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() }); len(folders) > maxFolders {
		t.Errorf("internal has %d folders, and may have %d: put a new package inside the part that it serves",
			len(folders), maxFolders)
	}
}
