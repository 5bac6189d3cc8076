package proxy

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ/writ/internal/enforce/proxy/message"
)

// arguments are a call's, by name.
type arguments map[string]jsontext.Value

func argumentsOf(msg *message.Message) (args arguments, err error) {
	if msg.Arguments != nil {
		err = json.Unmarshal(msg.Arguments, &args)
	}
	return args, err
}

// settled returns the call with its relative paths and its revisions written in full. That is what is judged and
// sent, so nothing rests on how a server would have read them: a client's roots move the filesystem server's base.
func (m Map) settled(ctx context.Context, msg *message.Message) (*message.Message, error) {
	if !m.hasPaths {
		return msg, nil
	}
	args, err := argumentsOf(msg)
	if err != nil {
		return nil, err
	}
	changed := arguments{}
	change := func(name string, list bool, to func(string) (string, error)) error {
		old, err := args.texts(name, list)
		values := slices.Clone(old)
		for i := 0; i < len(values) && err == nil; i++ {
			values[i], err = to(values[i])
		}
		if err != nil || slices.Equal(old, values) {
			return err
		}
		value := any(values)
		if !list {
			value = values[0]
		}
		changed[name], err = json.Marshal(value)
		args[name] = changed[name]
		return err
	}
	inFull := func(path string) (string, error) { return under(m.base, path), nil }
	for _, r := range m.rules(msg) {
		if r.path == "" {
			continue
		}
		err := change(cmp.Or(r.base, r.path), r.list && r.base == "", inFull)
		if err == nil && r.tree != "" && r.tree != r.path && r.base == "" {
			err = change(r.tree, false, inFull)
		}
		if err == nil && r.git != "" {
			err = change(r.path, false, m.repository)
		}
		if err == nil && (r.git == gitDiff || r.git == gitShow) {
			repository, _ := args.texts(r.path, false) // It has just been read.
			err = change(r.of, false, func(revision string) (string, error) {
				return pin(ctx, repository[0], revision, r.git == gitShow)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return msg.WithArguments(changed)
}

// under returns a relative path in full. It leaves any other as it is, for spellings to take or refuse.
func under(base, path string) string {
	if base == "" || !filepath.IsLocal(path) || climbs(path) || strings.ContainsAny(path[:1], `~"' `) {
		return path
	}
	return filepath.Join(base, path)
}

func climbs(path string) bool {
	return slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..")
}

// within returns the file that a path in one of a rule's arguments names. Under a base that is another argument,
// the server gets the path as it was written, and may take it for a pattern, as git does.
func (r rule) within(path string, args arguments) (string, error) {
	if r.base == "" {
		return path, nil
	}
	if strings.ContainsAny(filepath.ToSlash(path), `*?[{\$`) || path[0] == ':' {
		return "", fmt.Errorf("the path %q could be read as a pattern: name each file", path)
	}
	base, err := args.texts(r.base, false)
	if err != nil {
		return "", err
	}
	if _, err := spellings(base[0]); err != nil {
		return "", err
	}
	return under(base[0], path), nil
}
