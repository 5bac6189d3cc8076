package lint

import (
	"strings"
	"unicode"
)

// celString finds a comment, or a string in any of CEL's quotes. The condition has compiled, so each is closed.
var celString = pattern(`(?s)//[^\n]*|[rR](?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')|` +
	`"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*'`)

// condition checks the strings in a `when` as they are written, so an escape such as \u00a0 passes as meant.
func condition(v value) *finding {
	if !strings.ContainsAny(v.text, `'"`) || !strings.ContainsAny(v.text, ",;|*^") &&
		!strings.ContainsFunc(v.text, isWide) &&
		!strings.Contains(v.text, " or ") && !mayBePadded(v.text) {
		return nil
	}
	found, known := v.conditions[v.text]
	if known {
		return found
	}
	for _, at := range celString().FindAllStringIndex(v.text, -1) {
		written := strings.TrimLeft(v.text[at[0]:at[1]], "rR")
		if written[0] == '/' {
			continue
		}
		s := v
		s.text = strings.Trim(written, written[:1])
		if found = s.checkString(strings.TrimSpace(v.text[:at[0]]), strings.TrimSpace(v.text[at[1]:])); found != nil {
			found.cause = "the string " + quote(s.text) + " " + found.cause
			break
		}
	}
	v.conditions[v.text] = found
	return found
}

// mayBePadded is a quick test for a space just inside a quote.
func mayBePadded(source string) bool {
	if strings.Contains(source, `\`) || strings.Contains(source, `'`) && strings.Contains(source, `"`) {
		return true
	}
	for i, part := range strings.Split(strings.ReplaceAll(source, `"`, `'`), `'`) {
		if i%2 == 1 && strings.TrimSpace(part) != part {
			return true
		}
	}
	return false
}

// checkString is given the source on both sides of a string, which tells what the string is for.
func (v value) checkString(before, after string) *finding {
	if strings.HasSuffix(before, "matches(") || !strings.ContainsFunc(v.text, unicode.IsLetter) {
		return nil // It may well be a search for stray characters.
	}
	if found := wrapped(v); found != nil && isWide([]rune(v.text)[0]) {
		return found
	}
	if found := pasted(v); found != nil {
		return found
	}
	listed := strings.HasSuffix(before, "[") || strings.HasSuffix(before, ",") && strings.IndexAny(after, ",]") == 0
	compared := strings.HasSuffix(before, "=") || strings.HasPrefix(after, "==") || strings.HasPrefix(after, "!=")
	starts, ends := strings.HasSuffix(before, "startsWith("), strings.HasSuffix(before, "endsWith(")
	switch trimmed := strings.TrimSpace(v.text); {
	case (listed || compared) && trimmed != v.text && !strings.HasPrefix(after, "+"):
		return &finding{code: codeStray, cause: "begins or ends with a space", mend: write(trimmed)}
	case starts && (strings.HasSuffix(v.text, "*") || v.text[0] == '^'), ends && v.text[0] == '*':
		return &finding{code: codeSyntax, cause: "is read as text, and not as a pattern",
			mend: write(strings.Trim(v.text, "*^"))}
	case strings.HasSuffix(strings.TrimSpace(strings.TrimSuffix(before, "[")), " in") && strings.HasPrefix(after, "]"):
		return joined(v)
	}
	return nil
}
