package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/writ/writ/internal/policy/starter"
)

type initCmd struct {
	Template string `placeholder:"NAME" help:"The starter: ${templates}."`
	File     string `arg:"" optional:"" help:"Where to write the mandate: a .yaml file or a folder. The default is NAME.yaml."`
}

// mandateName keeps out what would need escaping, since the name goes into YAML and into globs.
var mandateName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pM\pN_.][\pL\pM\pN_. -]*\.ya?ml$`) })

func (c *initCmd) Run(t *terminal) error {
	if !slices.Contains(starter.IDs(), c.Template) {
		if c.Template != "" {
			line(t.err, "writ: there is no template %q.", c.Template)
		}
		line(t.err, "Give --template one of these:")
		for _, s := range starter.All() {
			line(t.err, "  %-9s %s", s.ID, s.Title)
		}
		return exitError
	}
	path := cmp.Or(c.File, ".")
	if info, err := os.Stat(path); err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1]) {
		path = filepath.Join(path, c.Template+".yaml")
	}
	name := filepath.Base(path)
	if !mandateName().MatchString(name) || strings.Contains(strings.ToLower(name), ".test.") {
		return fmt.Errorf("%s cannot name the mandate: use letters, digits, spaces and . _ -, leave out .test., and end in .yaml", name)
	}
	testPath := strings.TrimSuffix(path, filepath.Ext(path)) + ".test.yaml"
	mandate, tests := starter.Named(c.Template, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	if err := writeNew(path, mandate); err != nil {
		return err
	}
	if err := writeNew(testPath, tests); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	line(t.out, "Wrote the mandate %s and its tests %s.", path, testPath)
	line(t.out, "Read both, replace any example names and paths, and choose the mandate's end date. Then run:")
	line(t.out, "  %s", shellLine([]string{"writ", "validate", path}))
	line(t.out, "  %s", shellLine([]string{"writ", "test", testPath}))
	return nil
}

// writeNew writes a source file, which others may read as far as the umask lets them.
func writeNew(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, so nothing was written: name another file", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
