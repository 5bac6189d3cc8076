package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/writ/writ/internal/enforce"
	"github.com/writ/writ/internal/enforce/hook"
	"github.com/writ/writ/internal/policy/starter"
)

const (
	defaultMandate   = "~/.writ/" + starter.Coding + ".yaml"
	maxSettingsBytes = 4 << 20
)

// install changes the host's settings only once the command that goes in them has been seen to work.
func (c *hookCmd) install(ctx context.Context, t *terminal, host *hook.Host) error {
	name, err := fullPath(host.SettingsFile())
	if err != nil {
		return err
	}
	// A linked file, as in a repository of dot-files, is changed where it really is.
	spellings, err := enforce.Spellings(name, "")
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	file := filepath.FromSlash(spellings[len(spellings)-1])
	before, mode, err := t.readSettings(ctx, file)
	if err == nil {
		_, err = host.Merge(before, []byte("{}"))
	}
	if err != nil {
		return fmt.Errorf("%s was left as it is: %w", name, err)
	}
	if c.Mandate == "" && c.MandateID == "" {
		if c.Mandate, err = starterMandate(t); err != nil {
			return err
		}
	}
	command, err := c.command(ctx, t, host)
	if err != nil {
		return err
	}
	after, err := host.Merge(before, host.Config(command))
	if err != nil {
		return err
	}
	proof, err := host.Prove(ctx, command, c.Shadow != "")
	if err != nil {
		return fmt.Errorf("%s was left as it is, because the hook does not work: %w", name, err)
	}
	if bytes.Equal(before, after) {
		line(t.out, "%s already has this hook.", name)
	} else {
		if err := replaceFile(file, after, mode); err != nil {
			return fmt.Errorf("cannot write %s: %w", name, err)
		}
		line(t.out, "Installed the hook in %s.", name)
	}
	line(t.out, "%s", proof)
	line(t.out, "%s", host.NextStep())
	c.warnOfNoKey(t)
	return nil
}

func (t *terminal) readSettings(ctx context.Context, file string) ([]byte, fs.FileMode, error) {
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0o600, nil
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("it is not an ordinary file")
	case info.Mode()&0o200 == 0:
		return nil, 0, errors.New("it is read-only: merge the output of --print-config by hand")
	}
	text, err := t.readText(ctx, file, maxSettingsBytes)
	if bad, ok := errors.AsType[*badContent](err); ok {
		err = errors.New(bad.message)
	}
	return text, info.Mode().Perm(), err
}

// starterMandate never replaces a file, which the user may have edited.
func starterMandate(t *terminal) (string, error) {
	path, err := fullPath(defaultMandate)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(path); err == nil {
		line(t.out, "Using the mandate %s.", path)
		return path, nil
	}
	mandate, tests := starter.Named(starter.Coding, filepath.Base(path))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := writeNew(path, mandate); err != nil {
		return "", err
	}
	line(t.out, "Wrote the starter mandate %s. Read it: it says what the agent may do.", path)
	testPath := strings.TrimSuffix(path, ".yaml") + ".test.yaml"
	if _, err := os.Lstat(testPath); err == nil {
		return path, nil
	}
	return path, writeNew(testPath, tests)
}

func replaceFile(path string, text []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := writeWhole(path, writing(text)); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// expandHome is for a ~ that no shell has expanded, as in --key-file=~/.writ/key or between quotes.
func expandHome(path string) (string, error) {
	if !strings.HasPrefix(path, "~") {
		return path, nil
	}
	if len(path) > 1 && !os.IsPathSeparator(path[1]) {
		return "", fmt.Errorf("%s begins with another user's home: write it in full, or begin it with ./", path)
	}
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return "", fmt.Errorf("%s begins with ~, and HOME is not a full path", path)
	}
	return filepath.Join(home, path[1:]), nil
}

func fullPath(path string) (string, error) {
	path, err := expandHome(path)
	full, errFull := filepath.Abs(path)
	return full, cmp.Or(err, errFull)
}
