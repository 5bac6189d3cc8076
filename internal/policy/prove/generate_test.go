package prove_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
)

type object = map[string]any

// theme is a small vocabulary for mandates, so that their clauses often overlap, and the actions to try on them.
type theme struct {
	kinds      []string
	conditions map[string][]string
	globs      []string
	targets    []string
}

func respelled(texts []string, changes ...[2]string) []string {
	out := slices.Clone(texts)
	for _, change := range changes {
		for _, text := range texts {
			out = append(out, change[0]+text+change[1])
		}
	}
	return out
}

var themes = []theme{
	{
		[]string{"file", "device"},
		map[string][]string{
			"target_prefix": {"/", "/a/", "/A/", "/a/b/", "/a/B/", "/a/b/c/", "/c/", "./", "a/"},
			"target":        {"/a", "/a/", "/a/b", "/A/b", "/a/b/x", "/a/.env", "a/b"},
		},
		[]string{"**/.env", "/a/*", "/a/**", "**", "**/*.md", "/a/*/x", "/?/b/**"},
		respelled([]string{"/", "/a", "/A", "/a/b", "/a/B", "/A/b", "/a//b", "/a/%62", `\a`, `\a\b`, "/a/b/c", "/a/b/C", "/a/B/c", "/c", "/C", "a", "A", "a/b", "./a", "./a/b", "z", "/z"},
			[2]string{"", "/"}, [2]string{"", "/x"}, [2]string{"", "/X"}, [2]string{"", "/.env"}, [2]string{"", "/.ENV"}, [2]string{"", "/y/z.md"}, [2]string{"", "/z.md"}),
	},
	{
		[]string{"file"},
		map[string][]string{
			"target_prefix": {"/", "./", "~/", "~/.ssh/", "/home/", "/home/ana/", "/home/ana/.ssh/", "/root/", "/Users/", "C:/", "~/.ssh/k/"},
			"target":        {"~/.ssh/id", "/home/ana/.ssh/id", "~", "/home/ana", "/root/.ssh"},
		},
		[]string{"~/.ssh/*", "~/**", "/home/*/.ssh/**", "**/id", "*/.ssh/id"},
		respelled([]string{"~", "./~", "/home", "/home/ana", "/home/Ana", "/HOME/ana", "/home/bo", "/root", "/ROOT", "/Users/bo", "/users/bo", "C:/Users/bo", "d:/users/bo", "C:", "x", "/x"},
			[2]string{"", "/"}, [2]string{"", "/x"}, [2]string{"", "/.ssh"}, [2]string{"", "/.ssh/"}, [2]string{"", "/.ssh/id"}, [2]string{"", "/.SSH/id"}, [2]string{"", "/.ssh/ID"}, [2]string{"", "/.ssh/k/x"}),
	},
	{
		[]string{"network"},
		map[string][]string{
			"target_prefix": {"https://a.example/", "https://A.example:443/", "https://a.example/admin/", "https://a.example/Admin/", "https://b.example/", "./"},
			"target":        {"https://a.example", "https://a.example/admin", "https://a.example/admin?x=1"},
		},
		[]string{"https://*.example/**", "https://a.example/**", "https://a.example/*", "**/admin/**", "https://**"},
		respelled([]string{"https://a.example", "https://A.example:443", "https://me@a.example.", "https://b.example", "https://B.example", "https://c.test/.example", "https://c.test?.example", "./x", "/x"},
			[2]string{"", "/"}, [2]string{"", "/x"}, [2]string{"", "/admin"}, [2]string{"", "/admin?x=1"}, [2]string{"", "/admin/x"}, [2]string{"", "/Admin/x"}, [2]string{"", "/%61dmin/x"},
			[2]string{"", "/admin#x"}, [2]string{"", "/admin?y&x=1"}, [2]string{"", "/admin;v/x"}, [2]string{"", "/admin/?x/y"}, [2]string{"", "?x"}),
	},
	{
		[]string{"process"},
		map[string][]string{"command": {"git", "git push", "git push --force", "git log", "Git", "git -C x", "rm", "rm -rf", "rm -r", "/bin/rm", "sudo", "sudo rm", "bash", "source", "xargs"}},
		[]string{"git *", "**", "* --force"},
		commandUniverse,
	},
	{
		[]string{"process", "file"},
		map[string][]string{
			"command":       {"git", "git push", "rm", "/bin/rm"},
			"target":        {"git push", "git log", "rm x", "/bin/rm"},
			"target_prefix": {"/bin/", "/", "./", "/a/"},
		},
		[]string{"git *", "**", "/bin/*"},
		commandUniverse,
	},
	{
		[]string{"process"},
		map[string][]string{
			"command": {"git push", "git push", "rm", "pwsh", "pwsh -c", "cmd", "nocorrect", "print", "set", "sudo fish", "sudo git", "env ZDOTDIR=a git"},
			"target":  {"bash -i -c true", "pwsh --version", "pwsh -c x", "set -k", "export ZDOTDIR=a", "git push"},
		},
		[]string{"pwsh *", "**"},
		respelled([]string{
			"git push", "git $'push'", "$'git' push", "rm", "x", "$x", "pwsh", "pwsh --version", "pwsh -c x", "/bin/pwsh --help", "cmd /c x", "fish", "nocorrect rm",
			"nocorrect git push", "print x", "print -P x", "set -k", "set -e", "export ZDOTDIR=a", "bash -i -c true", "env ZDOTDIR=a git", "git =rm", "git", "=rm",
		}, [2]string{"X=1 ", ""}, [2]string{"sudo ", ""}, [2]string{"", " $y"}, [2]string{" ", ""}),
	},
	{
		[]string{"file"},
		map[string][]string{
			"target_prefix": {"./", "src/", "./src/", "./src/k/", "/w/", "/w/src/", "~/", "~/w/", "/", "C:/w/"},
			"target":        {"src/k", "./.env", "/w/src/k", "~/w/.env"},
		},
		[]string{"src/**", "*.md", "./src/*", "**/.env", "/w/*/k", "~/*/k"},
		respelled([]string{"/w", "/W", "/w/src", "/w/SRC", "/h/w", "/h/w/src", "~", "~/w", "~/w/src", ".", "./src", "src", `C:\w`, `C:\w\src`, "/home/ana/w", "/x"},
			[2]string{"", "/"}, [2]string{"", "/k"}, [2]string{"", "/k/x"}, [2]string{"", "/.env"}, [2]string{"", "/a.md"}, [2]string{"", "/src/k"}),
	},
	{
		[]string{"administrative"},
		map[string][]string{
			"target_prefix": {"mcp/", "mcp/a-b/", "mcp/a_b/", "mcp/c/", "./"},
			"target":        {"mcp/a-b/d.e", "mcp/a_b/d_e", "mcp/a-b/d_e", "mcp/c/d-e"},
		},
		[]string{"mcp/*/d-e", "mcp/a.b/**", "**/d_*", "mcp/a_b/*"},
		respelled([]string{"mcp/a-b", "mcp/a_b", "mcp/a.b", "MCP/a+b", "mcp/c", "/w/mcp/a-b", "x"},
			[2]string{"", "/d.e"}, [2]string{"", "/d_e"}, [2]string{"", "/d-e"}, [2]string{"", "/x"}),
	},
	{
		[]string{"transaction", "administrative"},
		map[string][]string{"counterparty": {"acme", "Acme", "bolt"}, "agent": {"ann", "ANN", "bob"}, "max_amount": nil},
		nil,
		[]string{"x"},
	},
}

var commandUniverse = respelled([]string{
	"git", "Git", "git push", "git PUSH", "git log", "git -C x push", "git -C x", "git -C x log", "git push --force", "git --force push", "git push a --force", "git log --force",
	"git $x", "rm", "rm x", "rm -r", "rm -rf", "rm -fr", "rm -f -r", "/bin/rm", "/bin/rm -rf", "/bin/git push", "/bin/x", "/bin/$x", "/a/x", "/a/rm", "/BIN/rm", "./rm", "./x", "$x", "x", "sudo", "sudo x",
	"bash x", "bash", "bash -c 'git push'", "source $x", "source x", "xargs", "git log > /a/x", "git log; rm x", "#", "/bin/../rm", "/a/../git push",
}, [2]string{"X=1 ", ""}, [2]string{"sudo ", ""}, [2]string{"xargs ", ""}, [2]string{"../", ""}, [2]string{"", " .."}, [2]string{"", " $y"}, [2]string{"", " ("})

var whens = []string{"parameters.n <= 5", "parameters.n <= 10", "parameters.n > 5", "has(parameters.n)", "parameters.e == 'prod'", "parameters.e.startsWith('p')"}

type generator struct {
	*rand.Rand
	theme
	// rich allows globs and conditions, and draft makes 0.2-draft mandates.
	rich, draft bool
}

func pick[T any](g *generator, list ...T) T { return list[g.IntN(len(list))] }

func (g *generator) some(list []string) []string {
	return slices.Compact([]string{pick(g, list...), pick(g, list...)}[:pick(g, 1, 1, 2)])
}

// vary sets or removes one condition.
func (g *generator) vary(match object) {
	names := append(slices.Sorted(maps.Keys(g.conditions)), "verb")
	names = append(names, names[:len(names)-1]...)
	if g.rich {
		names = append(names, "when", "target_glob")
	}
	switch name := pick(g, names...); {
	case match[name] != nil && g.IntN(3) == 0:
		delete(match, name)
	case g.draft && !slices.Contains([]string{"verb", "counterparty", "target_prefix", "max_amount"}, name):
	case name == "verb":
		match[name] = g.some([]string{"read", "write", "Read "})
	case name == "max_amount":
		match[name] = object{"value": pick(g, "0", "50", "50.01", "100"), "currency": pick(g, "USD", "USD", "usd", "EUR")}
	case name == "when":
		match[name] = pick(g, whens...)
	case name == "target_glob" && g.globs != nil:
		match[name] = g.some(g.globs)
	case name != "target_glob":
		match[name] = g.some(g.conditions[name])
	}
}

func (g *generator) effect(c object) {
	c["effect"] = pick(g, "permit", "deny", "escalate")
	if delete(c, "approval"); c["effect"] != "deny" && !g.draft && g.IntN(3) == 0 {
		c["approval"] = pick(g, object{"quorum": 2}, object{"quorum": 3}, object{"group": "ops"}, object{"exclude_requester": true}, object{"quorum": 2, "group": "ops"})
	}
}

func (g *generator) clause() object {
	match := object{"kind": g.some(g.kinds)}
	for range pick(g, 0, 1, 1, 1, 1, 2, 2, 3) {
		g.vary(match)
	}
	c := object{"id": fmt.Sprint("c", g.Uint32()), "match": match}
	g.effect(c)
	return c
}

func (g *generator) mandate() object {
	var clauses []object
	for range 1 + g.IntN(5) {
		clauses = append(clauses, g.clause())
	}
	m := object{"schema_version": "writ-1", "mandate_id": "m", "purpose": "Test.", "default": pick(g, "deny", "deny", "escalate"), "clauses": clauses}
	if g.draft {
		m["schema_version"] = "0.2-draft"
	} else if g.IntN(4) == 0 {
		m["expand_permits"] = true
	}
	if g.IntN(8) == 0 {
		m["requires_human"] = g.some(g.kinds)
	}
	return m
}

func (g *generator) edit(old object) object {
	m, clauses := maps.Clone(old), slices.Clone(old["clauses"].([]object))
	for range pick(g, 1, 1, 2) {
		i, j := g.IntN(len(clauses)), g.IntN(len(clauses))
		clauses[i] = maps.Clone(clauses[i])
		switch g.IntN(11) {
		case 10:
			if m["schema_version"] == "writ-1" {
				m["expand_permits"] = m["expand_permits"] != true
			}
		case 0, 1:
			clauses = slices.Insert(clauses, g.IntN(len(clauses)+1), g.clause())
		case 2:
			clauses = slices.Delete(clauses, i, i+min(1, len(clauses)-1))
		case 3:
			clauses[i], clauses[j] = clauses[j], clauses[i]
		case 4:
			g.effect(clauses[i])
		case 5:
			m["default"] = pick(g, "deny", "escalate")
			if delete(m, "requires_human"); g.IntN(2) == 0 {
				m["requires_human"] = g.some(g.kinds)
			}
		default:
			match := maps.Clone(clauses[i]["match"].(object))
			g.vary(match)
			clauses[i]["match"] = match
		}
	}
	m["clauses"] = clauses
	return m
}

// valid makes mandates until one has no errors.
func valid(next func() object) (object, *policy.Policy) {
	for {
		m := next()
		if p := policy.Compile([]byte(text(m))); p.Valid() {
			return m, p
		}
	}
}

func text(v any) string {
	out, _ := json.Marshal(v)
	return string(out)
}

var parameterUniverse = func() (values []canonjson.Value) {
	for _, n := range []string{``, `"n":5,`, `"n":5.5,`, `"n":10,`, `"n":11,`, `"n":null,`} {
		for _, e := range []string{``, `"e":"prod",`, `"e":"pre",`, `"e":"dev",`, `"e":1,`} {
			v, _ := canonjson.Parse([]byte(`{` + n + e + `"z":0}`))
			values = append(values, v)
		}
	}
	return values
}()

// action draws from the theme's universe.
func (g *generator) action(target string) *action.Action {
	kind, _ := action.ParseKind(pick(g, g.kinds...))
	a := &action.Action{
		Kind: kind, Target: target, Verb: pick(g, "read", "write", "read ", " read", " write", "x"), Parameters: pick(g, parameterUniverse...),
		Agent: pick(g, "ann", "ANN", "Ann", "bob", "Bob", "x"), Counterparty: pick(g, "", "acme", "Acme", "ACME", "bolt", "Bolt"),
	}
	if g.IntN(2) == 0 {
		folders := []string{"", "/", "/a", "/a/b", "/w", "/w/src", "/h", "/h/w", "/home", "/home/ana", "/root/.ssh", "/bin", `C:\w`}
		a.Checkout, a.Home = pick(g, folders...), pick(g, folders...)
	}
	if g.IntN(5) > 0 {
		value, _ := action.ParseDecimal(pick(g, "0", "0.01", "50", "50.001", "50.01", "50.02", "100", "100.01"))
		a.Amount = &action.Amount{Value: value, Currency: pick(g, "USD", "usd", "Usd", "EUR", "eur")}
	}
	return a
}
