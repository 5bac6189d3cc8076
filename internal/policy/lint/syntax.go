package lint

import (
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/shell"
)

// use is the mend that moves values to a field of writ-1.
func (v value) use(name string, values ...string) string {
	mend := "use `" + name + ": " + list(values) + "`"
	if v.mandate.Version == mandate.Draft && name != "target_prefix" {
		mend += ", with `schema_version: " + mandate.Writ1.String() + "`"
	}
	return mend
}

// beforeQuery returns a value without a URL's query, in which any character is at home.
func (v value) beforeQuery() string {
	if end := strings.IndexAny(v.text, "?#"); end >= 0 &&
		(strings.Contains(v.text[:end], "://") || strings.Contains(v.text[end:], "=")) {
		return v.text[:end]
	}
	return v.text
}

var permissionRule = pattern(`^['"]?(Bash|Shell|ShellTool|run_shell_command|Read|Edit|Write|Glob|Grep|WebFetch)` +
	`\((.+)\)['"/]?$`)

// hostRule finds a rule that was copied from the settings of a coding agent.
func hostRule(v value) *finding {
	rule := permissionRule().FindStringSubmatch(v.text)
	if rule == nil || strings.Trim(rule[2], "0123456789") == "" { // Read(1) is a copy of a file.
		return nil
	}
	var mend string
	switch tool, argument := rule[1], rule[2]; tool {
	case "WebFetch":
		mend = v.use("target_prefix", "https://"+strings.TrimPrefix(argument, "domain:")+"/") + ", for the kind network"
	case "Read", "Edit", "Write", "Glob", "Grep":
		mend = v.use("target_glob", strings.Replace(argument, "//", "/", 1)) + ", for the kind file"
	default:
		mend = v.use("command", strings.TrimRight(argument, ":* ")) + ", for the kind process"
	}
	return &finding{code: codeSyntax, cause: "is a rule in a coding agent's own syntax", mend: mend}
}

var (
	// A $ alone makes no variable: $Recycle.Bin, $MFT, $metadata and a route's $id are real names.
	variableSyntax = pattern(`\$\{\{.*?\}\}|\$\{[^}]+\}|\$\([^)]+\)|\$[eE]nv:\w+|\{\{ [^}]+ \}\}|` +
		`%(?:[G-Zg-z_][A-Za-z_]|[A-Fa-f][G-Zg-z_])[\w()]*%|^%CD%|^~[a-z][\w-]*/|^\$[A-Za-z_]\w+(?:[/\\]|$)|` +
		`\$(?:HOME|USER|USERNAME|USERPROFILE|LOGNAME|PWD|UID|TMPDIR|ENV|PROJECT|[A-Z]+_[A-Z_]+)\b`)
	placeholder = pattern(`<[A-Za-z][\w -]*>|\{\{[\w.]+\}\}|\{[A-Za-z_]+\}`)

	homeVariables     = strings.Fields("home userprofile homepath userhome")
	checkoutVariables = strings.Fields("pwd cd cwd claude_project_dir gemini_project_dir workspacefolder workspace")
	realDollarNames   = strings.Fields("sys share latest default root web logs metadata batch")
)

// variable finds text that a shell or a template would have replaced.
func variable(v value) *finding {
	if v.in(currency) || v.in(targets) && v.covers(action.Process) && (!v.permits() || strings.Contains(v.text, "'")) {
		return nil // A restriction is compared with a command as it was written, variables and all.
	}
	text := v.beforeQuery()
	found := strings.TrimRight(variableSyntax().FindString(text), `/\`)
	if found == "" && strings.ContainsAny(text, "<{") && !v.covers(action.Process) {
		// A project's template may have a folder called {name}.
		if found = placeholder().FindString(text); v.covers(action.File) && v.in(targets) &&
			!strings.HasPrefix(found, "<") {
			found = ""
		}
	}
	name := strings.TrimPrefix(strings.ToLower(strings.Trim(found, "$%{}() ")), "env:")
	if found == "" || slices.Contains(realDollarNames, name) && strings.EqualFold(found, "$"+name) ||
		v.in(words) && strings.HasPrefix(found, "$") && !strings.ContainsAny(found, "{(") &&
			found != strings.ToUpper(found) {
		return nil
	}
	mend := "write out what it stands for"
	if rest, leads := strings.CutPrefix(v.text, found); leads && v.in(targets) && !v.permits() {
		rest = strings.ReplaceAll(rest, `\`, "/")
		if slices.Contains(homeVariables, name) || found[0] == '~' {
			mend = write("~"+rest) + ", which covers every home"
		} else if slices.Contains(checkoutVariables, name) {
			mend = write("." + rest)
		}
	}
	return &finding{code: codeSyntax, cause: "has " + quote(found) + ", which Writ does not expand", mend: mend}
}

var (
	regexSyntax = pattern(`^\^[\w/.(\\*~]|\(\?[i:]|\([^()\s]*\|[^()\s]*\)|\[\^.+\]|\[(?:a-z|A-Z|0-9)+[\w-]*\]|` +
		`\\[dwsS][+*{]|\.\+(?:/|$)|\.\*\\\.|\\\.\w+\$$`)
	wordRegex   = pattern(`\.[*+]|\\\.|^/.+/$|^[a-z_]+\$$`)
	regexToGlob = strings.NewReplacer(".*", "**", ".+", "**", `\.`, ".", "[^/]+", "*", "[^/]*", "*")
)

func regularExpression(v value) *finding {
	if v.in(targets) && !strings.ContainsAny(v.text, `^$\+|[(`) || v.in(currency) {
		return nil
	}
	text := v.beforeQuery()
	if v.in(targets) && v.covers(action.Process) && !strings.HasPrefix(text, "^") && strings.ContainsAny(text, `'"`) {
		return nil // The pattern may be an argument of grep.
	}
	// Only a Windows path has a use for `\.`, as in C:\Users\ana\.ssh.
	escapedDot := v.in(targets) && strings.Contains(text, `\.`) &&
		strings.Count(text, `\`) == strings.Count(text, `\.`) &&
		(strings.Contains(text, `/\.`) || strings.Contains(text, "://") || strings.HasPrefix(text, `\.`))
	anchored := v.in(glob) && strings.HasSuffix(text, "$") && strings.Contains(text, ".") && !v.covers(action.Process)
	inWord := v.in(words) && wordRegex().MatchString(text) && (v.in(verb) || !strings.HasSuffix(text, "$"))
	if !escapedDot && !anchored && !inWord && !regexSyntax().MatchString(text) {
		return nil
	}
	if escapedDot && v.foldsLike(strings.ReplaceAll(v.text, `\.`, ".")) &&
		!regexSyntax().MatchString(text) && !anchored {
		return nil // A restriction reads /\.env as /.env.
	}
	mend := "list each value in full"
	if v.in(targets) {
		mend += ", or use `target_glob`, which has only `*`, `?` and `**`"
		as := regexToGlob.Replace(strings.TrimSuffix(strings.TrimPrefix(v.text, "^"), "$"))
		if v.in(prefix) {
			as += "**"
		}
		if !strings.ContainsAny(as, `\[(|+{`) && !strings.Contains(as, "***") {
			mend = v.use("target_glob", as)
		}
	}
	return &finding{code: codeSyntax, cause: "is read as text, and not as a regular expression", mend: mend}
}

var (
	alternatives = pattern(`\{([^{}]*,[^{}]*)\}`)
	// starAtEdge leaves out E*TRADE, SQ *COFFEE and Mitarbeiter*innen.
	starAtEdge = pattern(`(?:^|[.@/_:-])\*|\*(?:$|[.@/_:-])`)
	oneLetter  = pattern(`^[a-z0-9/~._-]*[a-z0-9/-]\?+(?:[/.][a-z0-9/._-]*)?$`)
	runsScript = pattern(`^(?:(?:npm|bun|mise) run|yarn|pnpm|rake|rails|task|just|mvn|composer|php|bundle) |docker`)
	// filePrograms are often run with a * that a restriction means as it stands, as in `rm -rf /*`.
	filePrograms = strings.Fields("rm chmod chown shred")
)

// wildcard finds a pattern in a field that takes none.
func wildcard(v value) *finding {
	const cause = "has a wildcard, which this field reads as plain text"
	text := v.beforeQuery()
	if v.in(glob) {
		// An agent's settings write git push:* for any arguments. A script of npm may well be called test:unit.
		words, found := strings.CutSuffix(text, ":*")
		if !found || !v.coversOnly(action.Process) || strings.ContainsAny(words, "*/-") ||
			runsScript().MatchString(words) {
			return nil
		}
		return &finding{code: codeSyntax, cause: "has a `:` that the command must have too",
			mend: v.use("command", words)}
	}
	if choice := alternatives().FindStringSubmatch(text); choice != nil && !v.covers(action.Process) {
		choices := strings.SplitN(choice[1], ",", 10)
		for i := range choices {
			choices[i] = strings.Replace(v.text, choice[0], strings.TrimSpace(choices[i]), 1)
		}
		return &finding{code: codeSyntax, cause: "has braces, which Writ does not expand",
			mend: "list each value, as in " + list(choices)}
	}
	starred := strings.Contains(text, "*")
	switch {
	case v.in(words):
		if strings.Trim(text, "* ") == "" && !v.in(currency) {
			return &finding{code: codeSyntax, cause: cause, mend: "leave the field out to match any"}
		} else if starred && (v.in(verb|currency) || starAtEdge().MatchString(text)) {
			return &finding{code: codeSyntax, cause: cause, mend: "list each value in full"}
		}
		return nil
	case v.coversOnly(action.Process) && v.in(exact):
		program, _, _ := strings.Cut(strings.TrimPrefix(text, "sudo "), " ")
		if !strings.HasSuffix(text, "*") || !v.permits() && slices.Contains(filePrograms, program) {
			return nil
		}
		words := strings.TrimRight(text, ":* ")
		if _, err := shell.Phrase(words); err == nil && !strings.HasSuffix(words, "/") {
			return &finding{code: codeSyntax, cause: cause, mend: v.use("command", words)}
		}
	case !starred && (!v.covers(action.File) || !oneLetter().MatchString(text)):
		return nil
	}
	as := v.text
	if strings.HasSuffix(as, "/.*") || strings.Contains(as, "/.*/") {
		as = strings.ReplaceAll(as, "/.*", "/**")
	}
	if v.in(prefix) {
		// A last * stands for all that is in the folder, and not only for its subfolders.
		if folder := strings.TrimRight(strings.TrimSuffix(as, "/"), "*"); strings.HasSuffix(folder, "/") {
			as = folder
		}
		as = strings.TrimSuffix(as, "**/") + "**"
	}
	return &finding{code: codeSyntax, cause: cause, mend: v.use("target_glob", as)}
}
