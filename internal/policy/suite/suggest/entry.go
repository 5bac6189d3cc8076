package suggest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/shell"
	"github.com/writ/writ/internal/policy/suite"
	"github.com/writ/writ/internal/policy/target"
	"github.com/writ/writ/internal/wire/display"
)

const (
	fieldTarget, fieldGlob, fieldCommand = "target", "target_glob", "command"

	process, file = "process", "file"

	maxEntryBytes  = 200
	filesInAFolder = 3
)

var (
	// everyday commands are permitted with any arguments, and readers too if those are decided as files.
	everyday = strings.Split("cd,ls,pwd,echo,sleep,which,git status,git add,git commit,go build,go test,go vet,"+
		"cargo build,cargo check,cargo clippy,cargo test,npm test,pytest,docker ps,docker logs", ",")
	readers = strings.Split("cat,head,tail,wc,grep,rg,git diff,git log,git show", ",")

	system = strings.Fields("dev etc library private proc run sys usr var windows")

	// openers show secrets, take on other rights, or change what another command does.
	openers = strings.Fields(". alias declare doas env eval exec export pkexec printenv set su sudo typeset xargs")
	// interpreters run their input, of which a permit sees nothing, unless they are given a script.
	interpreters = strings.Fields(`ash bash bun dash deno fish ksh lua mysql node perl php psql pwsh python ruby sh
		sqlite zsh`)
)

// entry is one value in one condition of a permit.
type entry struct{ kind, verb, field, value string }

func (e entry) compare(o entry) int {
	return cmp.Or(cmp.Compare(e.kind, o.kind), cmp.Compare(e.verb, o.verb), cmp.Compare(e.field, o.field),
		cmp.Compare(e.value, o.value))
}

// folded is the same for every verb and spelling.
func (e entry) folded() entry {
	return entry{kind: e.kind, field: e.field, value: strings.TrimSuffix(target.FoldText(e.value), "/")}
}

// fit reports whether the entry is whole, and a person can see all that it says.
func (e entry) fit() bool {
	text := e.verb + e.value
	return e.value != "" && len(text) <= maxEntryBytes && !strings.Contains(text, suite.Mark) && display.Text(text) == text
}

// subject is the same for the entries that go in one clause.
func (e entry) subject() string {
	if program, _, _ := strings.Cut(e.value, " "); e.kind == process {
		return path.Base(program)
	}
	return path.Dir(e.value)
}

func exact(p suite.Part) entry { return entry{p.Kind, p.Verb, fieldTarget, p.Target} }

// wide returns an entry for an everyday command with any arguments, or for a folder's own files.
func wide(n need) (entry, bool) {
	switch n.Kind {
	case process:
		phrases := everyday
		if n.knowsPrograms {
			phrases = slices.Concat(everyday, readers)
		}
		for _, phrase := range phrases {
			if strings.HasPrefix(n.Target+" ", phrase+" ") {
				return entry{n.Kind, n.Verb, fieldCommand, phrase}, true
			}
		}
	case file:
		folder, name := path.Split(n.Target)
		if name != "" && ordinary(strings.ToLower(folder)) && !strings.ContainsAny(n.Target, `*?[]{}\`) &&
			n.Verb != "execute" && n.Verb != "delete" {
			return entry{n.Kind, n.Verb, fieldGlob, folder + "*"}, true
		}
	}
	return entry{}, false
}

// ordinary is false for a home, a hidden folder and the system's, where a file's neighbours are no guide to it.
func ordinary(folder string) bool {
	names := strings.Split(folder, "/")
	return len(names) > 3 && !slices.Contains(system, names[1]) && !strings.Contains(folder, "/.") &&
		target.HomeLength([]byte(folder)) < len(folder)
}

// opens reports whether a permit for exactly this part would still let through more than it shows.
func opens(p suite.Part) bool {
	if p.Kind != process { // Leave to execute a program's file is leave to give it any arguments.
		return p.Verb == "execute" && strings.Contains(p.Target, "bin/")
	}
	line, err := shell.Parse(p.Target, "")
	if err != nil || len(line.Commands) == 0 {
		return true
	}
	c := &line.Commands[0]
	if c.Hides() || c.Program() == "" || slices.Contains(openers, c.Program()) {
		return true
	}
	// A wrapper may stand before it, as in uv run python.
	for i, w := range c.Words {
		if slices.Contains(interpreters, strings.TrimRight(path.Base(w.Text), "0123456789.")) {
			return !hasScript(c.Words[i+1:])
		}
	}
	return false
}

// hasScript reports whether an interpreter's arguments say what it runs.
func hasScript(args []shell.Word) bool {
	if len(args) == 0 {
		return false
	}
	first := args[0].Text
	return first == "--version" || first == "-m" || !strings.HasPrefix(first, "-") && path.Ext(first) != ""
}
