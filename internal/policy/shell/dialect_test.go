package shell

import (
	"slices"
	"strings"
	"testing"
)

// The tag "shells" runs these three lists in bash, dash and zsh, so they name only the markers m1 and m2.
var (
	// hiding are lines that may run m2.
	hiding = []string{
		`find . -name -exec -o -exec m2 {} \;`, `find . -fprintf /dev/null -ok -exec m2 {} +`, `find . "${x:--exec}" m2 \;`,
		`find . {-exec,m2,\;}`, "env ENV=rc dash -i -c true", "export ENV=rc; dash -ic :", "env BASH_ENV=rc bash -c :",
		"ZDOTDIR=.zshenv.d zsh -c :", "env HOME=.zshenv.d zsh -c :", "HOME=.zshenv.d dash -lc :", "bash --rcfile rc -ic :",
		"env -S 'ZDOTDIR=.zshenv.d zsh -c :'", "env 'BASH_FUNC_a%%=() { m2; }' bash -c a", "dash -sc : <rc",
		"READNULLCMD=m2; </dev/null", "NULLCMD=m2; >/dev/null", "m1 &!m2", "{m2}", "{m2 a}", "1=a m2", "é=a m2", "env =m2", "''=m2",
		"nocorrect m2", "nocorrect X=1 m2", "repeat 1 m2", "repeat 1 ! m2", ":; - m2", "emulate sh -c m2",
		"x='*(e:m2:)'; echo $~x", "echo ${x:-*(e:m2:)}", "set -o globsubst; x='*(e:m2:)'; echo $x",
		"x='path[$(m2)]'; echo $PWD[x]", `x='path[$(m2)]'; echo "$#PWD[x]"`, `x='path[$(m2)]'; echo "$=PWD[x]"`,
		"printf %d 'path[$(m2)]'", "x='path[$(m2)]'; printf %d x", "x='path[$(m2)]'; exit $x", "[ -t 'path[$(m2)]' ]",
		"HISTSIZE='path[$(m2)]'", "[[ a || m2 ]]", "[[ a =~ b|m2 ]]", "! [[ a && m2 ]]", ": || [[ a && m2 ]]", "[[\nm2 ]]",
		"eval 'm1 &>/dev/null m2'", `zsh -c 'nocorrect m2'`, "timeout 9 =m2", "env -S =m2", "env a=b env =m2",
	}
	ambiguous = []string{
		"echo x >! ~/.zshrc", "echo x >>!a", "echo x &>! a", "echo hi &>/dev/null m2 a", "echo &>>a m2", "echo >=m1",
		"timeout 10>/dev/null m2 m1", "{x}>a m1", "m1 <1-9> a", `echo $'\'; m2 #'`, "echo >$'a'", `echo >$"a"`, "echo $[1>2]",
		"echo >''~/a", "cat =(m2)", "echo *(e:m2:)", "echo ${(e)x}", "coproc m2 {\nm1\n}", "zsh -c 'echo >! a'", "[[ a > $b ]]",
		"((a > b))",
	}
	everyday = []string{
		"m1 &>/dev/null", "m1 &> out.log", "m1 &>>out.log && m1", "[[ -f x ]] && m1", "[[ -f x || -d y ]] && m1",
		"[[ -n $a && $b == c ]] && m1 >a", "[[ $x =~ ^(a|b)$ ]]", "m1 |& m1", "m1 <<<a", `m1 $'a\tb'`, "time m1", "m1 2>&1",
		"coproc m2 { m1; }", `m1 $'it\'s'`,
		"set -euo pipefail; m1", "ENV=test m1", "HOME=a m1", "bash -lc m1", "bash -c 'm1 &>/dev/null a'", `m1 "$x[1]" "$x:80"`,
		`m1 "${x:-(none)}"`, "m1; x=$?; exit $x", `printf '%d\n' "$n"`, `[ "$n" -eq 1 ]`, "exec 200>lock", "COLUMNS=80 m1",
		`find "$x" -name a -exec m1 {} \;`, "m1 a=b == '=c'", "pwsh --version", "command -v fish", "[[ a > b ]]", "((1 > 2))",
		"env m1 =m2",
	}
)

func meets(line Line, program string) bool {
	x := NewIndex([][]string{{program}})
	return slices.ContainsFunc(line.Commands, func(c Command) bool { return len(x.AppendLoose(nil, &c)) > 0 })
}

func TestOtherShellsReadings(t *testing.T) {
	for _, text := range hiding {
		if !meets(mustParse(t, text), "m2") {
			t.Errorf("%q hides m2", text)
		}
	}
	for _, text := range ambiguous {
		if _, err := Parse(text, "/w"); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
	for _, text := range everyday {
		if meets(mustParse(t, text), "m2") {
			t.Errorf("%q counts as any command", text)
		}
	}
	for _, text := range []string{"[[ a > b ]]", "[[ a || c > b ]]"} {
		if files := mustParse(t, text).Files; !slices.Contains(files, File{"/w/b", true}) {
			t.Errorf("%q has the files %v", text, files)
		}
	}
}

func TestUnreadShellsMeetEveryRestriction(t *testing.T) {
	for _, text := range []string{
		"pwsh -c a", "PowerShell.EXE -EncodedCommand YQA=", `'C:\Windows\System32\cmd.exe' /C a`, "cmd //c a", "a | pwsh",
		"sudo env X=1 /opt/pwsh-preview a.ps1", "bash -c 'fish -c a'", "xargs tcsh", "nu -c a", "xonsh", "wsl a", "zsh-5.9 -c a",
	} {
		if !meets(mustParse(t, text), "m2") {
			t.Errorf("%q passes a restriction", text)
		}
	}
}

// A mandate's target must parse as one command, and a line from Covering can show a mandate to be invalid.
func TestHiddenCodeLeavesMandatesValid(t *testing.T) {
	for _, text := range []string{"echo $~x", "eval 'a &>/dev/null b'", "set -k", "pwsh -c a", "export ZDOTDIR=a"} {
		if line := mustParse(t, text); len(line.Commands) != 1 || line.Commands[0].Text != text {
			t.Errorf("%q is %s", text, outline(line))
		}
	}
	for _, begin := range []string{"pwsh", "sudo pwsh", "bash -ic a", "nocorrect"} {
		if lines := Covering(strings.Fields(begin), []string{"git", "push"}); lines != nil {
			t.Errorf("%s is covered by %q", begin, lines)
		}
	}
}
