package lint

import (
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/policy/target"
)

var (
	hostToolName = pattern(`^(?i:mcp)(?:__(.+?)(?:__(.*?))?|_([^_/]+)_([^/]+)|[.:]([^.:/]+)[.:]([^/]+))/?$`)
	// judgedTools are the tools that the hook turns into actions of these kinds, and never into a call.
	judgedTools = map[string]string{
		"claude-code/Bash": "process", "codex/Bash": "process", "codex/shell": "process",
		"gemini/run_shell_command": "process",
		"claude-code/Read":         "file", "claude-code/Write": "file", "claude-code/Edit": "file",
		"codex/apply_patch": "file",
		"gemini/read_file":  "file", "gemini/write_file": "file", "claude-code/WebFetch": "network",
		"gemini/web_fetch": "network",
	}
)

// mcpName finds an MCP tool that is not written as mcp/SERVER/TOOL.
func mcpName(v value) *finding {
	if strings.HasPrefix(v.text, "/mcp/") && v.in(targets) && v.coversOnly(action.Administrative) {
		return &finding{code: codeSpelling, cause: "begins with `/`, and a call's target does not",
			mend: write(v.text[1:])}
	}
	if len(v.text) < 4 || !strings.EqualFold(v.text[:3], "mcp") {
		return nil
	}
	calls := v.covers(action.Administrative) && !v.covers(action.File)
	if name := hostToolName().FindStringSubmatch(v.text); name != nil &&
		(v.text[3:5] == "__" || calls && v.in(targets)) {
		server, tool := name[1]+name[3]+name[5], name[2]+name[4]+name[6]
		mend := v.use("target", "mcp/"+server+"/"+tool)
		if strings.ContainsAny(server, "*?") || strings.ContainsAny(tool, "*?") {
			mend = v.use("target_glob", "mcp/"+server+"/"+strings.Replace(tool+"*", "**", "*", 1))
		} else if tool == "" {
			mend = v.use("target_prefix", "mcp/"+server+"/")
		}
		if !v.covers(action.Administrative) {
			mend += ", for the kind administrative"
		}
		return &finding{code: codeSpelling, cause: "is a host's own name for a tool that Writ calls mcp/SERVER/TOOL",
			mend: mend}
	}
	rest, isTool := strings.CutPrefix(v.text, "mcp/")
	if !isTool || !calls || !v.in(targets) {
		return nil
	}
	name := strings.TrimSuffix(rest, "/")
	switch slashes := strings.Count(name, "/"); {
	case judgedTools[name] != "":
		return &finding{code: codeSpelling, cause: "is a tool that the hook judges by what it does",
			mend: "match the kind " + judgedTools[name]}
	case slashes == 0 && name != "" && !v.in(prefix) && !strings.Contains(name, "**"):
		mend := v.use("target_prefix", "mcp/"+name+"/")
		if strings.ContainsAny(name, "*?") {
			mend = write("mcp/" + name + "/*")
		}
		return &finding{code: codeSpelling, cause: "names a server, and a call's target is mcp/SERVER/TOOL", mend: mend}
	case slashes == 1 && v.in(prefix) && v.permits():
		return &finding{code: codeSpelling, cause: "ends in `/`, and a call's target does not",
			mend: v.use("target", "mcp/"+name)}
	}
	return nil
}

var (
	bareHost = pattern(`^(?://)?((?:[\pL\pN*?-]+\.)+(\pL{2,}|xn--[\w-]+|\*)\.?|(?i:localhost)|` +
		`\d+\.\d+\.[\d*]+\.[\d*]+|\[[\da-fA-F:]+\])` +
		`(:[\d*]+)?(/|\*+$|$)`)
	brokenScheme = pattern(`^(?i:(?:https?;?|http\(s\):|https\?:|htps?:|htt?ps{2}:|htttps?:|hxxps?:)//)`)
	webEndings   = strings.Fields("com org net io dev ai co gov edu app example internal test")
	webVerbs     = strings.Fields("get head post put patch delete fetch request read download upload browse")
)

// missingScheme finds a host where a network action has a URL.
func missingScheme(v value) *finding {
	if !v.covers(action.Network) || v.covers(action.Package) || strings.HasPrefix(v.text, "**") ||
		strings.HasPrefix(v.text, "https://") {
		return nil
	}
	if typo := brokenScheme().FindString(v.text); typo != "" {
		rest := v.text[len(typo):]
		mend := write("https://" + rest)
		if strings.ContainsAny(typo, "(?") {
			mend = "list both, as in " + list([]string{"https://" + rest, "http://" + rest})
		}
		return &finding{code: codeSpelling, cause: "has a misspelled scheme", mend: mend}
	}
	host := bareHost().FindStringSubmatch(v.text)
	if host == nil {
		return nil
	}
	ending, port, hasPath := strings.ToLower(host[2]), host[3], host[4] == "/"
	verbs := v.clause.Match.Verbs
	fetches := slices.ContainsFunc(verbs[:min(len(verbs), 20)],
		func(verb string) bool { return slices.Contains(webVerbs, strings.ToLower(verb)) })
	if v.covers(action.File) && ending != "" && !slices.Contains(webEndings, ending) || // It may be notes.txt.
		!hasPath && !fetches && (verbs != nil || port != "") { // A tool that connects may name a host alone.
		return nil
	}
	rest := strings.TrimPrefix(v.text, "//")
	if !hasPath {
		rest = strings.TrimRight(rest, "*") + "/"
	}
	name := "target_prefix"
	if v.in(glob) || hasPath && v.in(exact) {
		if name = "target"; v.in(glob) {
			name = "target_glob"
		}
		if !hasPath {
			rest += "**"
		}
	}
	urls := []string{"https://" + rest}
	if !v.permits() {
		urls = append(urls, "http://"+rest)
	}
	return &finding{code: codeSpelling, cause: "has no scheme, and a URL is compared from its start",
		mend: v.use(name, urls...)}
}

// permittedPath finds the spellings of a path that a restriction would fold, and a permit takes as they are.
func permittedPath(v value) *finding {
	if !v.permits() || !v.covers(action.File) {
		return nil
	}
	text := v.text
	drive := len(text) > 2 && isLatin(rune(text[0])) && text[1] == ':' && (text[2] == '/' || text[2] == '\\') &&
		!strings.HasPrefix(text[1:], "://")
	if !drive && !strings.HasPrefix(text, `\\`) {
		if len(text) < 2 || text[0] != '/' || !strings.Contains(text, "//") && !strings.Contains(text, "/./") {
			return nil
		}
		if strings.HasPrefix(text, "//") && strings.Count(text, "/") > 3 && !strings.Contains(text[1:], "//") {
			return nil // It may be //server/share/.
		}
		for strings.Contains(text, "//") || strings.Contains(text, "/./") {
			text = strings.NewReplacer("//", "/", "/./", "/").Replace(text)
		}
		return &finding{code: codeSpelling, cause: "has an empty or `.` segment, and is compared as written",
			mend: write(text)}
	}
	if !strings.Contains(text, "/") {
		return nil
	}
	name := "target_glob"
	if v.in(prefix) {
		text = strings.TrimRight(text, `\/`) + "/**"
	} else if v.in(exact) {
		name = "target"
	}
	backward, forward := strings.ReplaceAll(text, "/", `\`), strings.ReplaceAll(text, `\`, "/")
	if !strings.Contains(v.text, `\`) && v.permitsBackslashed(backward) {
		return nil
	}
	return &finding{code: codeSpelling, cause: "has `/` where a Windows path has `\\`, and is compared as written",
		mend: v.use(name, backward, forward)}
}

func (l *linter) permitsBackslashed(text string) bool {
	if l.backslashed == nil {
		l.backslashed = map[string]bool{}
		for i := range l.mandate.Clauses {
			if c := &l.mandate.Clauses[i]; c.Effect != mandate.Deny {
				for _, written := range slices.Concat(c.Match.Targets, c.Match.TargetGlobs) {
					l.backslashed[written] = true
				}
			}
		}
	}
	return l.backslashed[text]
}

// stems returns the folded folders that all of a condition's targets are in. It returns nil where that could be
// anywhere, as for a path that depends on the checkout or the home.
func stems(texts []string, f field) []string {
	var found []string
	for _, text := range texts {
		if end := strings.IndexAny(text, "*?#"); end >= 0 && (f == glob || strings.Contains(text, "://")) {
			text = text[:strings.LastIndexByte(text[:end], '/')+1]
		}
		stem, err := target.AppendFolded(nil, text, false)
		if err != nil || text == "" || text[0] == '~' || string(stem) == target.Relative {
			return nil
		}
		found = append(found, string(stem))
	}
	return found
}

// disjoint finds two conditions on the target that were meant as alternatives, and that no target meets together.
func disjoint(c *mandate.Clause) (name, message string) {
	m := &c.Match
	if m.Kinds.Has(action.Process) || min(len(m.Targets), 1)+min(len(m.TargetPrefixes), 1)+min(len(m.TargetGlobs),
		1) < 2 {
		return "", ""
	}
	names := [...]string{"target", "target_prefix", "target_glob"}
	lists := [...][]string{stems(m.Targets, exact), stems(m.TargetPrefixes, prefix), stems(m.TargetGlobs, glob)}
	for later := range lists {
		for earlier := range later {
			if apart(lists[earlier], lists[later], m.Kinds.Has(action.File)) {
				return names[later], "no target meets both `" + names[earlier] + "` and `" + names[later] +
					"`, and a clause needs all of its " +
					"conditions, so the " + effectNouns[c.Effect] + " never matches: give each a clause of its own"
			}
		}
	}
	return "", ""
}

// apart reports whether no stem of one list is at or under a stem of the other.
func apart(one, other []string, files bool) bool {
	if one == nil || other == nil {
		return false
	}
	for _, pair := range [...][2][]string{{one, other}, {other, one}} {
		slices.Sort(pair[1])
		for _, stem := range pair[0] {
			i, _ := slices.BinarySearch(pair[1], stem)
			if i < len(pair[1]) && strings.HasPrefix(pair[1][i], stem) || files && inCheckout(stem) {
				return false
			}
		}
	}
	return true
}

// inCheckout reports whether a file's stem is relative, and so may stand for a path under any other.
func inCheckout(stem string) bool {
	return strings.HasPrefix(stem, target.Relative) && !strings.Contains(stem, ":/")
}
