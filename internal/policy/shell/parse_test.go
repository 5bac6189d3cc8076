package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func mustParse(t testing.TB, line string) Line {
	t.Helper()
	parsed, err := Parse(line, "/w")
	if err != nil {
		t.Fatalf("%q: %v", line, err)
	}
	return parsed
}

// outline writes commands between "; ", with "=" for an assignment and "?" for an unknown word.
func outline(line Line) string {
	var commands []string
	for _, c := range line.Commands {
		var words []string
		if c.Assigns {
			words = append(words, "=")
		}
		for _, word := range c.Words {
			if word.Unknown {
				word.Text = "?"
			}
			words = append(words, word.Text)
		}
		commands = append(commands, strings.Join(words, " "))
	}
	return strings.Join(commands, "; ")
}

func checkOutlines(t *testing.T, cases map[string]string) {
	t.Helper()
	for line, want := range cases {
		if parsed, err := Parse(line, "/w"); err != nil || outline(parsed) != want {
			t.Errorf("%q: got %q, %v, want %q", line, outline(parsed), err, want)
		}
	}
}

func TestEveryCommandIsFound(t *testing.T) {
	checkOutlines(t, map[string]string{
		"": "", "# a": "", "a # b\nc": "a; c",
		"a && b || c | d |& e & f; g":              "a; b; c; d; e; f; g",
		"(a; { b; })":                              "a; b",
		"if a; then b; elif c; then d; else e; fi": "a; b; c; d; e",
		"while a; do b; done; until c; do d; done": "a; b; c; d",
		"case $(a) in $(b)) c;; *) d;; esac":       "a; b; c; d",
		"time -p a; ! b; coproc c d":               "a; b; c d",
		"a $(b) `c` <(d) >(e) \"$(f)\"":            "a ? ? ? ? ?; b; c; d; e; f",
		"X=$(a) b":                                 "= b; a", "X=($(a))": "=; a",
		"a <<< $(b) < <(c)":                     "a; b; c",
		"a <<E\n$(b) '`c`'\nE\nd":               "a; b; c; d",
		"a <<'E'\n$(b) c;\\\nd\nE":              "a",
		"a <<-E <<\\F\n\t$(b)\n\tE\n$(c)\nF\nd": "a; b; d",
		"a <<E\nE":                              "a",
		"a ${x:-$(b)} ${x/$(c)/$(d)}":           "a ? ?; b; c; d",
		"[[ -f $(a) && ( $(b) == $(c) ) ]]":     "a; b; c",
		"export X=$(a) Y Z+=1":                  "export ? Y Z+=1; a",
		"git commit -m \"$(cat <<'EOF'\nIt's (a) `fix`\n\n$(b)\nEOF\n)\"": "git commit -m ?; cat",
		"sh -c 'a; b'": "sh -c a; b",
	})
}

func TestVariablesAndTextAsCodeAreCommands(t *testing.T) {
	checkOutlines(t, map[string]string{
		"PATH=.; a": "=; a", "for PATH in $(a); do b; done": "=; a; b", "a ${X:=1} ${Y=1}": "a ? ?; =; =",
		"a {X}>/dev/null": "a; =", "coproc X { a; }": "=; a", "a() { b; }": "=; b",
		"a $((X=1))": "a ?; ?", "a $((x))": "a ?; ?", "a $[-(x)]": "a ?; ?", "(($(a)))": "a; ?", "let x": "let ?; ?",
		"for ((;x;)); do a; done": "?; a", "a ${x@P}": "a ?; ?", "a ${!x}": "a ?; ?", "a ${x[i]}": "a ?; ?", "a ${x:i}": "a ?; ?",
		"x[i]=1": "=; ?", "x=([i]=1)": "=; ?", "[[ $x -eq 1 ]]": "?", "[[ -v $x ]]": "?", "RANDOM=$x": "=; ?",
		"for OPTIND in a; do b; done": "=; ?; b",
		"printf -v PATH x":            "printf -v PATH x; ?", "printf %n PATH": "printf %n PATH; ?", `printf "$x" y`: "printf ? y; ?",
		"test -v 'x[$(a)]'": "test -v x[$(a)]; ?", "[ $x ]": "[ ? ]; ?", `[ "$x" "$y" ]`: "[ ? ? ]; ?", `[ "$@" ]`: "[ ? ]; ?",
		"command read 'x[i]'": "command read x[i]; ?", "declare -i x=y": "declare -i x=y; ?", "declare x=$y": "declare ?; ?",
		"wait -p x": "wait -p x; ?", "jobs -x a": "jobs -x a; ?", "mapfile -C a": "mapfile -C a; ?",

		"a $((1+(2*$?))) ${x[0]} ${x[@]} ${x:1:2} ${x@Q} ${#x}": "a ? ? ? ? ? ?",
		"[[ $? -eq 0 && -v x ]]":                                "", `[ -f "$x" ]`: "[ -f ? ]", `[ "$x" = "$y" ]`: "[ ? = ? ]", `printf '%s\n' "$x"`: `printf %s\n ?`,
	})
}

func TestQuoteRemoval(t *testing.T) {
	for source, want := range map[string]string{
		`"a; b"`: "a; b", `'a\b'`: `a\b`, `a\ \b`: "a b", `"\a\$\"\\"`: `\a$"\`, `p'u'"s"h`: "push", "pu\\\nsh": "push", "\\\n  x": "x", "''": "",
		`$'\x70\165\u0073h\n\''`: "push\n'", `$'\1011\t'`: "A1\t", "'a;\\\nb'": "a;\\\nb", `\*`: "*", `"{a,b}"`: "{a,b}", `{a\,b}`: "{a,b}",
		"HEAD~1": "HEAD~1", "@{u}..HEAD": "@{u}..HEAD", "{}": "{}", "~/x": "~/x", "a#b": "a#b", "a$": "a$", "../é": "../é", "--x=~/y": "--x=~/y",
	} {
		if got := mustParse(t, "a "+source).Commands[0].Words[1:]; !slices.Equal(got, []Word{{Text: want}}) {
			t.Errorf("%s: got %v, want %q", source, got, want)
		}
	}
	for source, want := range map[string]string{`$'\1011'`: "A1", `$"a"`: "a"} { // Dash keeps the $.
		if got := mustParse(t, "a "+source).Commands[0]; got.Text != "a "+want || !got.Words[1].Unknown {
			t.Errorf("%s: got %v, want %q and unknown", source, got, want)
		}
	}
	for _, source := range strings.Fields(`$x "a$x" * a? [ab] {a,b} {"a",b} {1..3} ~root ~+ ~"/x" a=~/x $'\cA' $'\u00e9' $'\x{70}' $'\400' $=x`) {
		if got := mustParse(t, "a "+source).Commands[0].Words[1:]; !slices.Equal(got, []Word{{source, true}}) {
			t.Errorf("%s: got %v, want it unknown", source, got)
		}
	}
}

func TestText(t *testing.T) {
	got := mustParse(t, `X=1 "git"  commit -m "it's" HEAD~1 @{u} ~/a '~/a' "" "$x" $'\n'`).Commands[0].Text
	if want := `git commit -m 'it'\''s' HEAD~1 @{u} ~/a '~/a' '' "$x" $'\x0a'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFiles(t *testing.T) {
	for line, want := range map[string]string{
		"a >b >>c 2>d &>e &>>f >|g >&h <i": "[{/w/b true} {/w/c true} {/w/d true} {/w/e true} {/w/f true} {/w/g true} {/w/h true} {/w/i false}]",
		"a <>b":                            "[{/w/b false} {/w/b true}]",
		"a >/dev/null 2>&1 <&0 3>&- 4>&2- <<<b > >(c)": "[]",
		">./b//c >../d":       "[{/w/b/c true} {/w/../d true}]",
		"a >~/b >'~/b'":       "[{~/b true} {/w/~/b true}]",
		"{ a $(<b); } >c":     "[{/w/b false} {/w/c true}]",
		"cd x; a >/b >~/c":    "[{/b true} {~/c true}]",
		"X=1 a >b; sudo a >b": "[{/w/b true}]",
		`sh -c 'eval "a >b"'`: "[{/w/b true}]",
		"sh -c '((1 > 2))'":   "[{/w/2 true}]",
		"a <b >/dev/stdin":    "[{/w/b false} {/dev/stdin true} {/w/b true}]",
	} {
		if got := fmt.Sprint(mustParse(t, line).Files); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
	for _, cwd := range []string{"", "w", "~/w"} {
		if _, err := Parse("a >b", cwd); !errors.Is(err, errNoDirectory) {
			t.Errorf("in %q: got %v", cwd, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, lines := range map[error][]string{
		errSyntax:       {"a 'b", "a )", "a &&", "a $(>b time X=1 c)", `sh -c "a '"`},
		errControl:      {"a\x00", "a\r\nb", "a \xff", `a $'b\0c'`, `a >$'\n'`},
		errContinuation: {"a \"$\\\n(b)\"", "a # b \\\nc", "a \\\\\\\n b"},
		errBackquotes:   {"a `b '`; c; `'`", "a `b \\`c\\``"},
		errQuoting:      {`a "${x:-'$(b)'}"`, "a ${x:-<(b)}", `a "${x:-"$\(b)"}"`},
		errHereDocument: {"a <<E\nb", "a <<E\n${x}E\nb\nE", "a <<E\n$(b '\nE\nc\n')\nE", "a $(b <<'E'\nE) ; c\nE\n)", "a <<E'F'\nEF", "a <<E\nb \\\nE\nE"},
		errUnsupported:  {"!(a)", "a @(b)", "time -- a", "a | time '-v' b", "let 'x<y'", "a 12345678901>b", "a ${ b;}", "coproc X=1 a", "a $(coproc b c)"},
		errUnknownPath:  {"a >$x", "a >*", "a >~root/b", "a >''", "a >&$x", "a >&'$(b)'", "a >&-b", "a <&b"},
		errNotPOSIX:     {"sh -c '[[ a > b ]]'", "dash -c 'a &>/dev/null b'"},
		errSocket:       {"a >/dev/tcp/example.com/80"},
		errMoved: {"cd x; a >b", "while a >b; do pushd x; done", "builtin cd x; a <b", "$c; a >b", ". x; a >b", "eval 'cd x'; a >b",
			"env -C x sh -c 'a >b'", "bash -lc 'a >b'", "trap 'cd x' DEBUG; a >b"},
		errMovedHome: {"HOME=/etc; a >~/b", "export HOME=/etc; a >~/b", "read HOME; a >~/b", "sudo sh -c 'a >~/b'"},
		errLong:      {strings.Repeat("a", maxLine+1)},
		errParts:     {strings.Repeat("a;", maxParts+1), "a" + strings.Repeat(" >b", maxParts), "eval '" + strings.Repeat("a|", maxParts) + "a'"},
		errDeep:      {nested("( ", " )", 100), nested("$(", ")", 100), nested("${x:-", "}", 100), nested("eval ", "", 100), nested("env ", "", 100), nested("$(", "", 9000)},
	} {
		for _, line := range lines {
			if _, err := Parse(line, "/w"); !errors.Is(err, want) {
				t.Errorf("%.60q: got %v, want %v", line, err, want)
			}
		}
	}
	for _, opening := range []string{"(", "$(", "{ ", "$((", "\"$(", "[[ ! ", "time ", "a|", "${x:-"} {
		if _, err := Parse(strings.Repeat(opening, maxLine/len(opening)), "/w"); err == nil {
			t.Errorf("%q without end is accepted", opening)
		}
	}
}

func nested(opening, closing string, depth int) string {
	return strings.Repeat(opening, depth) + "a" + strings.Repeat(closing, depth)
}

func TestLongListIsNoNesting(t *testing.T) {
	if got := len(mustParse(t, nested("a && ", "", maxParts-1)).Commands); got != maxParts {
		t.Errorf("got %d commands", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"git -C x push --force && a | b >c", "a \"$(b <<'E'\nc\nE\n)\" `d`", `sudo -u x env -S 'a b' sh -c "c $'\x41'"`, "export X=~/a Y+=(b)",
		"for x in ${y:-a} $((1+z)); do [[ a =~ b ]]; done", "coproc a b; time let x; f() { case a in b) c;; esac; }", "a <<-E\n\t$x \\\n\tE",
		"find . -exec xargs -I{} a {} +",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if words := strings.Split(text, " "); len(text) < 1000 && !strings.Contains(text, "\x00") && !wraps(programName(words[0])) {
			line := mustParse(t, Join(words))
			if !slices.EqualFunc(line.Commands[0].Words, words, func(w Word, text string) bool { return w == Word{Text: text} }) {
				t.Fatalf("%q joins to %s, which is %v", words, Join(words), line.Commands[0].Words)
			}
		}
		phrase, _ := Phrase(text)
		line, _ := Parse(text, "/w")
		for _, c := range line.Commands {
			phrases := [][]string{phrase}
			var words []string
			for _, word := range c.Words[:min(len(c.Words), maxPhraseWords)] {
				words = append(words, word.Text)
				phrases = append(phrases, words)
			}
			x := NewIndex(phrases)
			if literal, loose := x.AppendLiteral(nil, &c), x.AppendLoose(nil, &c); !subset(literal, loose) {
				t.Fatalf("%q meets %v literally, but only %v loosely", c.Text, literal, loose)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, size := range []int{maxLine / 16, maxLine} {
		line := "git add" + strings.Repeat(` "a b" $x`, size/10)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				mustParse(b, line)
			}
		})
	}
}
