package lint

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/shell"
)

// pattern compiles on first use, since the hook starts a process for every tool call.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	separator = pattern(`\s*(?:[,;，、；]\s*(?:or |and )?|\|+|\n|\t)\s*|\s+(?:or|OR|and|AND|-|/|&&)\s+`)
	// rooted is the start of a path, a URL or a pattern.
	rooted = pattern(`^(?:[/~*]|\.[/\w]|mcp/|[A-Za-z]:[/\\]|[a-z][a-z0-9+]*://)`)
	// secondRoot is a space and then the start of another path or URL.
	secondRoot = pattern(`\S +(?:~?/|\*\*/|https?://)[^\s/]`)
	identifier = pattern(`^[a-z0-9][\w.@:/*+-]*$`)
	spacedPath = pattern(`([^\s/]) +/(\S|$)|(^|\S)/ +([^\s/])`)

	commonVerbs = strings.Fields(`read write delete move copy list create update drop remove execute run get
		head post put patch pay refund transfer send deploy restart install push call`)
	companyForms = strings.Fields("inc llc llp ltd plc corp gmbh co ag sa s.a bv b.v nv pty jr sr")
)

func isCommonVerb(text string) bool { return slices.Contains(commonVerbs, strings.ToLower(text)) }

func isCompanyForm(text string) bool {
	return len(text) < 6 && slices.Contains(companyForms, strings.ToLower(strings.TrimSuffix(text, ".")))
}

func all(parts []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !holds(part) })
}

// enclosure is a link or an address as mail and Markdown write it, or a word in round brackets or written as a call.
var enclosure = pattern(`^(?:<(\w+://[^\s<>]+|[^\s<>]+@[^\s<>]+)>|\[[^\]]*\]\((\w+://\S+)\))/?$|` +
	`^\((\w+)\)$|^(\w+)\(\)$`)

func enclosed(v value) *finding {
	found := enclosure().FindStringSubmatch(v.text)
	if found == nil || found[1]+found[2] == "" && !v.in(verb) {
		return nil
	}
	inner := strings.Join(found[1:], "")
	if v.in(prefix) {
		inner = strings.TrimSuffix(inner, "/") + "/"
	}
	return &finding{code: codeStray, cause: "has brackets that are part of the text", mend: write(inner)}
}

// shellQuoting is a space in a path, written as a shell needs it.
var shellQuoting = pattern(`\\( )|(/)"([^"/]* [^"/]*)"(/|$)`)

// padded finds spaces around a value, or around a part of a path.
func padded(v value) *finding {
	mended := strings.TrimSpace(v.text)
	if mended != v.text && !v.foldsLike(mended) {
		return &finding{code: codeStray, cause: "begins or ends with a space or a line break", mend: write(mended)}
	}
	if single := strings.Join(strings.Fields(mended), " "); v.in(words) && single != mended && joined(v) == nil &&
		(strings.Contains(mended, "  ") || strings.Contains(mended, "\t")) {
		return &finding{code: codeStray, cause: "has a tab or several spaces between its words", mend: write(single)}
	}
	if v.in(targets) && !v.covers(action.Process) && strings.Contains(mended, "/") &&
		strings.ContainsAny(mended, `\"`) && shellQuoting().MatchString(mended) {
		return &finding{code: codeStray, cause: "has a shell's quoting, which is part of the text here",
			mend: write(shellQuoting().ReplaceAllString(mended, "$1$2$3$4"))}
	}
	if v.in(targets) && !v.covers(action.Process) &&
		(strings.Contains(mended, " /") || strings.Contains(mended, "/ ")) &&
		!secondRoot().MatchString(mended) && !strings.ContainsAny(mended, ",;|?") {
		if mended = spacedPath().ReplaceAllString(v.text, "$1$3/$2$4"); mended != v.text {
			return &finding{code: codeStray, cause: "has a space beside a `/`", mend: write(mended)}
		}
	}
	return nil
}

// joined finds a list that was written as one value.
func joined(v value) *finding {
	parts := v.parts()
	if len(parts) < 2 {
		return nil
	}
	mend := "list them apart, as in " + list(parts)
	if v.in(currency | group) {
		mend = "name one, and give each other a clause of its own"
	}
	return &finding{code: codeStray, cause: "is one value and not a list", mend: mend}
}

// parts returns the values that a text seems to list.
func (v value) parts() []string {
	text := strings.TrimSpace(v.text)
	switch {
	case strings.Contains(text, "{") && alternatives().MatchString(text):
		return nil // The check for wildcards expands braces.
	case v.in(verb | currency):
		parts := strings.FieldsFunc(text, func(r rune) bool { return oneOf(r, " /&+") })
		isCurrency := func(part string) bool { return v.in(currency) && len(part) == 3 && !strings.Contains(part, ",") }
		if all(parts, isCommonVerb) || all(parts, isCurrency) {
			return parts
		}
	case v.in(prefix) && strings.HasPrefix(text, "/") && strings.Contains(text, "/:/"):
		return strings.Split(strings.ReplaceAll(text, "/:/", "/\n/"), "\n") // As in $PATH.
	}
	if !strings.ContainsAny(text, ",;|，、； \t\n") {
		return nil
	}
	parts := slices.DeleteFunc(separator().Split(text, -1), func(part string) bool { return part == "" })
	var isList bool
	switch {
	case v.in(targets) && v.covers(action.Process):
		isList = strings.Contains(text, ", ") && all(parts,
			func(part string) bool { return strings.HasSuffix(part, "*") })
	case len(parts) < 2:
		if v.in(targets) && rooted().MatchString(text) && secondRoot().MatchString(text) {
			parts = strings.Fields(text)
			isList = all(parts, rooted().MatchString)
		}
	case v.in(verb | currency):
		// A verb may be a phrase, such as “find and replace”.
		isList = strings.ContainsAny(text, ",;|，、；\t\n") || !strings.Contains(text, " and ") || all(parts, isCommonVerb)
	case v.in(targets):
		isList = v.listsTargets(parts)
	default:
		isList = listsNames(text, parts)
	}
	if !isList {
		return nil
	}
	for i := range parts {
		parts[i] = strings.Trim(parts[i], singleQuotes+doubleQuotes+`'"`)
	}
	return parts
}

// listsNames tells `acme, globex` and `Acme|Globex` from `Acme, Inc.`, `Smith, Ana` and `Trick or Treat`.
func listsNames(text string, parts []string) bool {
	oneWord := func(part string) bool { return !strings.ContainsFunc(part, unicode.IsSpace) }
	switch {
	case slices.ContainsFunc(parts[1:], isCompanyForm) || strings.Contains(text, "="):
		return false
	case len(parts) == 2 && text == parts[0]+"|"+parts[1] &&
		(parts[0] == "auth0" || unicode.IsDigit(rune(parts[1][0]))):
		return false // An identity provider's subject, such as auth0|5f7c.
	case all(parts, identifier().MatchString):
		return strings.ContainsFunc(text, isLower) &&
			(!strings.Contains(text, " and ") || strings.ContainsAny(text, ",.@_"))
	}
	return strings.Contains(text, "\n") || all(parts, oneWord) &&
		(strings.ContainsAny(text, ";|") && !strings.Contains(text, " ;") || strings.Contains(text, " or ") ||
			strings.Count(text, ",") > 1)
}

func (v value) listsTargets(parts []string) bool {
	spaced := strings.Contains(v.text, " ")
	inFolder := func(part string) bool { return strings.Contains(part, "/") }
	switch {
	case !spaced && strings.Contains(v.text, "://") && strings.ContainsAny(v.text, "?#"), strings.Contains(v.text, "{"):
		return false
	case all(parts[1:], rooted().MatchString), v.in(prefix) &&
		all(parts, func(part string) bool { return strings.HasSuffix(part, "/") }):
		return true
	}
	// A file may be called a,b.csv or “terms and conditions”.
	return all(parts, identifier().MatchString) && inFolder(parts[0]) == inFolder(parts[len(parts)-1]) &&
		(strings.Contains(v.text, ", ") || strings.Contains(v.text, " or ") || strings.Contains(v.text, "; ") ||
			!strings.Contains(v.text, "://") && (strings.Contains(v.text, "|") || !spaced &&
				!strings.Contains(v.text, ".") && !v.covers(action.File)))
}

// strayMark finds what is left of a list's or a sentence's punctuation.
func strayMark(v value) *finding {
	if v.in(targets) && v.covers(action.Process) {
		return nil
	}
	if rest, negated := strings.CutPrefix(v.text, "!"); negated &&
		(v.in(verb|glob) || identifier().MatchString(rest) && v.in(words) || strings.HasPrefix(rest, "/")) {
		return &finding{code: codeSyntax, cause: "begins with `!`, which does not mean “not”",
			mend: "give " + quote(rest) + " a clause of its own, above this one"}
	}
	mended := strings.TrimRight(v.text, ",;，、；")
	for _, bullet := range []string{"- ", "• "} {
		mended = strings.TrimPrefix(mended, bullet)
	}
	if v.in(verb) {
		mended = strings.TrimRight(strings.TrimLeft(mended, "-"), ".。:")
	}
	if mended == v.text {
		return nil
	}
	return &finding{code: codeStray, cause: "has punctuation that is part of the text", mend: write(mended)}
}

// notAName finds words that stand for many values, and the rest of a name that a comma has split.
func notAName(v value) *finding {
	switch {
	case v.in(verb|agent|counterparty) && (strings.EqualFold(v.text, "any") || strings.EqualFold(v.text, "all")):
		return &finding{code: codeSyntax, cause: "matches only that word", mend: "leave the field out to match any"}
	case v.in(counterparty) && strings.HasPrefix(v.text, ".") && strings.Count(v.text, ".") > 1 &&
		identifier().MatchString(v.text[1:]):
		return &finding{code: codeSyntax, cause: "is compared whole, and not as an ending",
			mend: "list each name in full"}
	case v.in(counterparty) && len(v.clause.Match.Counterparties) > 1 &&
		slices.Contains([]string{"Inc.", "Inc", "LLC", "Ltd.", "Ltd"}, v.text):
		return &finding{code: codeStray, cause: "is a counterparty of its own, as a comma ends an item",
			mend: `put the whole name in quotes, as in "Acme, Inc."`}
	}
	return nil
}

var windowsProgram = pattern(`^(?:[A-Za-z]:|\.)\\\w`)

// commandWords finds what reads as shell words, and yet is no command that anyone would run.
func commandWords(v value) *finding {
	text := strings.TrimSpace(v.text)
	if !strings.ContainsAny(text, `,'"\$^:`) && !strings.Contains(text, " or ") &&
		!strings.HasSuffix(text, " ...") && !strings.HasPrefix(text, "- ") {
		return nil
	}
	args, err := shell.Phrase(text)
	if err != nil {
		return nil
	}
	program, last, quoted := args[0], args[len(args)-1], strings.ContainsAny(text, `'"`)
	if slices.ContainsFunc(args, func(arg string) bool {
		return len(arg) == 3 && oneOf(rune(arg[1]), "dFts") &&
			arg[0] == '-' && arg[2] == ','
	}) {
		return nil // The comma is an option's value, as in cut -d, -f1.
	}
	switch {
	case windowsProgram().MatchString(text):
		path, _, _ := strings.Cut(text, " ")
		return &finding{code: codeSpelling, cause: "loses its backslashes, as it would in a shell",
			mend: write("'" + path + "'" + text[len(path):])}
	case !quoted && (strings.Contains(program, ",") || strings.Contains(text, ", ") || strings.Contains(text, " or ")):
		parts := strings.FieldsFunc(strings.ReplaceAll(text, " or ", ","), func(r rune) bool { return r == ',' })
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
		return &finding{code: codeStray, cause: "is one command and not a list", mend: "list each apart, as in " +
			list(parts)}
	case program == "$" || program == "-" || !quoted && (last == "..." || strings.HasSuffix(last, ",")):
		return &finding{code: codeStray, cause: "has punctuation that is taken for part of the command",
			mend: write(strings.TrimSuffix(strings.TrimRight(strings.TrimLeft(text, "$- "), ","), " ..."))}
	case strings.HasPrefix(program, "^") || !quoted && strings.HasSuffix(last, "$"):
		return &finding{code: codeSyntax, cause: "is read as words, and not as a regular expression",
			mend: write(strings.Trim(text, "^$"))}
	case strings.HasSuffix(last, ":*") || strings.Contains(program, "*"):
		return &finding{code: codeSyntax, cause: "has a `*` that is no wildcard",
			mend: write(strings.TrimRight(strings.Join(args, " "), ":* ")) + ", which covers any further arguments"}
	case strings.Contains(program, " ") && !strings.ContainsAny(strings.Fields(program + " .")[0], `/\`):
		return &finding{code: codeStray, cause: "names one program with a space in its name",
			mend: write(strings.Join(args, " "))}
	}
	return nil
}
