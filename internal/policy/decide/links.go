package decide

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/program"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

// This file applies what a caller found on its file system. Where a path reaches other files, each is one more
// part, so the answer can only grow stricter. Where a folder has other names, a path in it meets restrictions by
// them too. It gains a permit only under expand_permits, and only by the name of the checkout or the home, which
// the caller could as well have given for that folder.

var errLost = errors.New("a file's links could not be followed, or its wildcard has too many matches")

func reachesOthers(a *action.Action) bool {
	return slices.ContainsFunc(a.Links, func(l action.Link) bool { return l.Unknown || l.Reaches != nil })
}

// withLinks puts, after each file among the parts, those that it reaches.
func withLinks(a *action.Action, parts []part) ([]part, error) {
	if !reachesOthers(a) {
		return parts, nil
	}
	byPath := map[string][]*action.Link{}
	for i := range a.Links {
		byPath[a.Links[i].Path] = append(byPath[a.Links[i].Path], &a.Links[i])
	}
	var all []part
	for _, p := range parts {
		all = append(all, p)
		written, first := p.target, len(all)
		if p.use != nil {
			written = p.use.Written
		}
		for _, l := range byPath[written] {
			switch {
			case p.kind != action.File:
				continue
			case l.Unknown && p.use == nil:
				return nil, errLost
			case l.Unknown:
				lost := *p.use
				lost.Unknown = errLost.Error()
				all = append(all, p.reaching(p.target, &lost))
			}
			for _, path := range l.Reaches {
				all = append(all, p.reaching(path, p.use))
			}
		}
		if len(all) > len(parts)+4*action.MaxLinks {
			return nil, errLost
		}
		if len(all) > first {
			all[first].sameFile = true
		}
	}
	return all, nil
}

// reaching returns the part for a file that p leads to.
func (p part) reaching(path string, use *shell.Use) part {
	if p.target, p.reached, p.whole = path, true, false; use == nil {
		return p
	}
	u := *use
	if u.Tree && !strings.HasSuffix(path, "/") {
		p.target += "/"
	}
	u.Path, u.Wild, p.use = p.target, u.Wild && strings.ContainsAny(path, "*?"), &u
	// A program in the checkout may run any other, so one that is a link, as in .venv/bin, needs no second permit.
	if p.optional = p.optional || u.Verb == program.Execute; p.optional {
		p.group = 0 // Its permit must not stand in for another part's.
	}
	return p
}

// unsplit returns the parts of an action that is decided whole. A command line is then one piece of text, and its
// redirections count only for the other files that they reach.
func unsplit(a *action.Action, knowPrograms bool) ([]part, error) {
	whole := []part{{kind: a.Kind, verb: a.Verb, target: a.Target, whole: true}}
	if a.Kind != action.Process {
		return withLinks(a, whole)
	}
	parts, err := split(a, knowPrograms)
	if errors.Is(err, errLost) {
		return nil, err
	}
	return append(whole, slices.DeleteFunc(parts, func(p part) bool { return !p.reached })...), nil
}

// readNames adds the aliases that a file has through the other names of a folder.
func (s *scratch) readNames(a *action.Action) error {
	if a.Kind != action.File {
		return nil
	}
	for _, l := range s.named {
		rest, within := strings.CutPrefix(a.Target, strings.TrimSuffix(l.Path, "/"))
		if !within || rest != "" && rest[0] != '/' {
			continue
		}
		// To delete a link is not to delete the folder behind it.
		expands := s.expands && (rest != "" || a.Verb != string(program.Delete))
		for _, folder := range l.Names {
			name := strings.TrimSuffix(folder, "/") + cmp.Or(rest, "/")
			s.meter.Spend(1 + len(name)/entriesPerStep)
			if err := s.folded.aliases.AddName(name, &s.workspace); err != nil {
				return err
			}
			if expands && slices.Contains(s.roots[:], folder) {
				s.literal.aliases.AddLiteral(target.AppendLiteral(nil, name), &s.workspace)
			}
		}
	}
	return nil
}

// enterLinks keeps the links that have names.
func (s *scratch) enterLinks(a *action.Action) {
	s.roots = [...]string{a.Checkout, a.Home}
	for i := range a.Links {
		if a.Links[i].Names != nil {
			s.named = append(s.named, &a.Links[i])
		}
	}
}
