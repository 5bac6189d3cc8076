package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/policy/lint"
	"github.com/writ/writ/internal/policy/mandate"
)

// problems reads clauses such as "deny file verb: [a]", which are joined by " >> ".
func problems(clauses string) (found []mandate.Problem, valid bool) {
	text := "schema_version: writ-1\nmandate_id: m\npurpose: p\ndefault: deny\n" +
		"not_valid_after: 2040-01-01T00:00:00Z\nclauses:\n"
	for i, clause := range strings.Split(clauses, " >> ") {
		effect, rest, _ := strings.Cut(clause, " ")
		kind, rest, _ := strings.Cut(rest, " ")
		text += fmt.Sprintf("- {id: c%d, effect: %s, match: {kind: [%s], %s}}\n", i, effect, kind, rest)
	}
	doc, err := document.Parse([]byte(text))
	if err != nil {
		return nil, false
	}
	m, errors := mandate.Read(doc)
	if len(errors) > 0 {
		return nil, false
	}
	return lint.Problems(doc, m), true
}

// cases give a part of the one warning, or nothing for ordinary text.
var cases = map[string]string{
	`deny file verb: [“delete”]`:                          `write "delete"`,
	`deny file verb: ["del\u200bete"]`:                    `"del\u200bete" has an invisible character (U+200B)`,
	`deny file verb: ["d\u0435lete"]`:                     `write "delete"`,
	`deny file verb: ["delete, drop"]`:                    `["delete", "drop"]`,
	`deny process command: [git push –force]`:             `"git push --force"`,
	`deny process command: ["git\u00a0push"]`:             `write "git push"`,
	`deny process target: ["git push:*"]`:                 `command: ["git push"]`,
	`deny process target_glob: ["Bash(git push:*)"]`:      `command: ["git push"]`,
	`deny file target_prefix: [" /etc/"]`:                 `write "/etc/"`,
	`deny file target_prefix: ["/a/, /b/"]`:               `["/a/", "/b/"]`,
	`deny file target_prefix: [/w/*/private/]`:            `"/w/*/private/**"`,
	`deny file target_prefix: [$HOME/.ssh/]`:              `"~/.ssh/"`,
	`deny file target_prefix: ["%USERPROFILE%/.ssh/"]`:    `"~/.ssh/"`,
	`deny file target_glob: ['^/w/.*\.pem$']`:             `"/w/**.pem"`,
	`deny file target: [/a], target_prefix: [/b/]`:        `no target meets both`,
	`deny file when: "parameters.a in ['eu, us']"`:        `["eu", "us"]`,
	`deny network target_prefix: [evil.example/]`:         `"https://evil.example/"`,
	`deny administrative target: [mcp/github/*]`:          `target_glob: ["mcp/github/*"]`,
	`deny administrative target: [mcp__github__merge_pr]`: `"mcp/github/merge_pr"`,
	`permit file target_prefix: ["D:/repo/"]`:             `"D:\\repo\\**"`,

	`deny file counterparty: [x], verb: [a] >> permit file verb: [b] >> permit file verb: [a]`:  `later clause "c2"`,
	`escalate file max_amount: {value: "5", currency: USD} >> permit file verb: [a]`:            `out its amount`,
	`deny file counterparty: [x] >> permit file counterparty: [y]`:                              ``,
	`deny file counterparty: [x], verb: [a] >> deny file verb: [a] >> permit file verb: [a, b]`: ``,
	`permit file target_glob: ['D:\repo\**', "D:/repo/**"]`:                                     ``,
}

func TestSlipsAreNamedAndOrdinaryTextPasses(t *testing.T) {
	for clauses, want := range cases {
		found, valid := problems(clauses)
		if !valid || len(found) != min(len(want), 1) ||
			want != "" && (!strings.Contains(found[0].Message, want) || found[0].Pos.Line != 7) {
			t.Errorf("%s: valid %v, got %+v, want %s", clauses, valid, found, want)
		}
	}
}

func FuzzProblems(f *testing.F) {
	for clauses := range cases {
		f.Add(clauses)
	}
	f.Fuzz(func(t *testing.T, clauses string) {
		found, _ := problems(clauses)
		for _, p := range found {
			if !p.Warning || strings.ContainsAny(p.Message, "\n\x1b\u200b\u202e") {
				t.Errorf("got %+v", p)
			}
		}
	})
}
