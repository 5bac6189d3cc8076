package mandate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/condition"
	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/target"
)

const knownVersions = `"writ-1" or "0.2-draft"`

func (r *reader) version(n node, m *Mandate) {
	i := slices.Index(versionNames, n.Text)
	if i < 0 {
		r.fail(codeBadValue, n, "this version is not known: write "+knownVersions)
		return
	}
	m.Version = Version(i)
	r.draft = m.Version == Draft
}

// start is read after not_valid_after.
func (r *reader) start(n node, m *Mandate) {
	m.NotValidBefore = r.time(n)
	if m.NotValidBefore != nil && m.NotValidAfter != nil && !m.NotValidBefore.Before(*m.NotValidAfter) {
		r.fail(codeBadValue, n, "the mandate would never be valid: make this earlier than `not_valid_after`")
	}
}

// askAbout is read after know_programs.
func (r *reader) askAbout(n node, m *Mandate) {
	for _, item := range r.List(n) {
		doubt := Doubts(1) << r.Choice(item, DoubtNames)
		if m.AskAbout |= doubt; doubt != Credential && !m.KnowPrograms && slices.Contains(DoubtNames, item.Text) {
			r.fail(codeBadValue, item, "this has no effect by itself: add `know_programs: true`")
		}
	}
}

func (r *reader) target(n node, c *Clause) string {
	text := r.Filled(n)
	if text == "" {
		return ""
	}
	var err error
	switch {
	case len(text) > action.MaxTargetBytes:
		err = fmt.Errorf("no action has a target of more than %d bytes: shorten it", action.MaxTargetBytes)
	case c.Match.Kinds == action.Kinds(0).With(action.Process):
		if err = checkCommandText(text); err == nil {
			r.otherShells(n, text)
		}
	case !c.Match.Kinds.Has(action.Process):
		err = target.CheckExact(text)
	}
	if err != nil {
		r.fail(codeBadValue, n, err.Error())
	}
	r.home(n, c.Effect)
	return text
}

// checkCommandText refuses a target that no part of a command line could equal.
func checkCommandText(text string) error {
	line, err := shell.ParseBasic(text, "/")
	if err != nil || len(line.Commands) != 1 || len(line.Files) > 0 || len(line.Commands[0].Words) == 0 {
		return errors.New("each command of a line is decided by itself, so this would never match: write one command, with no redirection")
	}
	if normal := line.Commands[0].Text; normal != text {
		if _, secret := credential.InText(text + " " + normal); secret {
			normal = ""
		}
		return fmt.Errorf("a command is compared in its plain spelling, so this would never match: write %q", normal)
	}
	return nil
}

// codeUnsupportedSyntax is also the lint package's code for syntax that a field does not read.
const codeUnsupportedSyntax = "unsupported_syntax"

// otherShells warns of a target that is one command to bash, and something else to dash or zsh.
func (r *reader) otherShells(n node, text string) {
	if line, err := shell.Parse(text, "/"); err != nil {
		r.warn(codeUnsupportedSyntax, n, "this cannot match, since such a line is always refused: "+err.Error())
	} else if len(line.Commands) != 1 || len(line.Files) > 0 {
		r.warn(codeUnsupportedSyntax, n, "this cannot match a whole line, since dash or zsh finds a further "+
			"command or a file in it, which is decided by itself: write [ ] for [[ ]], and $(( )) for (( ))")
	}
}

func (r *reader) glob(n node, c *Clause) string {
	pattern := r.Filled(n)
	if pattern == "" {
		return ""
	}
	if err := target.CheckGlob(pattern, c.Match.Kinds.Has(action.Process)); err != nil {
		r.fail(codeBadValue, n, err.Error())
	}
	r.home(n, c.Effect)
	return pattern
}

func (r *reader) commands(n node, c *Clause) {
	if c.Match.Kinds != 0 && !c.Match.Kinds.Has(action.Process) {
		r.fail(codeBadValue, n, "only a process action has a command, so this would never match: add process to `kind`")
	}
	c.Match.Commands = r.condition(n, func(item node) string {
		text := r.Filled(item)
		if _, err := shell.Phrase(text); text != "" && err != nil {
			r.fail(codeBadValue, item, err.Error())
		}
		return text
	})
}

func (r *reader) when(n node, c *Clause) {
	source := r.Filled(n)
	if source == "" || r.tooManyConditions {
		return
	}
	var err error
	c.Match.When, err = r.conditions.Compile(source)
	if r.tooManyConditions = errors.Is(err, condition.ErrTooMany); r.tooManyConditions {
		r.fail(codeTooLarge, n, err.Error())
	} else if err != nil {
		r.fail(codeBadValue, n, err.Error())
	}
}

var approvalFields = []field[Approval]{
	{"quorum", optional, func(r *reader, n node, a *Approval) {
		quorum, err := strconv.Atoi(n.Text)
		if n.Kind != canonjson.Number || err != nil || quorum < 1 || quorum > MaxQuorum {
			r.fail(codeBadValue, n, fmt.Sprintf("this must be a whole number from 1 to %d, without quotes", MaxQuorum))
		}
		a.Quorum = quorum
	}},
	{"group", optional, func(r *reader, n node, a *Approval) { a.Group = r.Filled(n) }},
	{"exclude_requester", optional, func(r *reader, n node, a *Approval) { a.ExcludeRequester = r.Bool(n) }},
	{"only_requester", optional, (*reader).onlyRequester},
}

// onlyRequester is read after the other fields of an approval.
func (r *reader) onlyRequester(n node, a *Approval) {
	switch a.OnlyRequester = r.Bool(n); {
	case a.OnlyRequester && a.ExcludeRequester:
		r.fail(codeBadValue, n, "nobody could approve, since `exclude_requester` bars them: remove one of the two")
	case a.OnlyRequester && a.Quorum > 1:
		r.fail(codeBadValue, n, "the requester is one person, so a larger quorum could never be met: remove `quorum`")
	}
}

func (r *reader) approval(n node, c *Clause) {
	if c.Effect == Deny {
		r.fail(codeBadValue, n, "nobody can approve what a clause denies: make the effect escalate, or remove `approval`")
	}
	c.Approval = &Approval{Quorum: 1}
	readObject(r, n, c.Approval, approvalFields)
}
