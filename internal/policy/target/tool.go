package target

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	tools = "mcp/"
	// Tools begins the alias of a tool. Folded text has no capitals, so no target's own form is under it.
	Tools = Relative + "MCP/"
)

// hostsKeep reports whether every host leaves a character of a server's or a tool's name as it is.
func hostsKeep(r rune) bool {
	return r < utf8.RuneSelf && (isLetter(byte(r&0x7f)) || '0' <= r && r <= '9' || r == '_' || r == '/')
}

// AddTool adds the name of a folded target under mcp/, with _ for each character that a host may rewrite.
func (a *Aliases) AddTool(folded []byte) {
	if !hasPrefix(folded, Relative+tools) {
		return
	}
	start := len(a.text)
	a.text = append(a.text, tools...)
	for rest := folded[len(Relative+tools):]; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if hostsKeep(r) {
			a.text = append(a.text, rest[0])
		} else {
			a.text = append(a.text, '_')
		}
		rest = rest[size:]
	}
	a.Tool = a.text[start:]
	a.Names = append(a.Names, a.join(Tools, a.Tool[len(tools):]))
}

// hostSpellings returns the ways in which a text may be rewritten. A host works on the name as it was written, where
// ß is one character and an emoji is one or two, while AddTool has only the folded form.
func hostSpellings(written, folded, wildcards string) []string {
	rewrite := func(text string, width func(rune) int) string {
		var out strings.Builder
		for _, r := range strings.TrimPrefix(text, Relative) {
			if hostsKeep(r) || strings.ContainsRune(wildcards, r) {
				out.WriteRune(r)
			} else {
				out.WriteString(strings.Repeat("_", width(r)))
			}
		}
		return strings.ToLower(out.String())
	}
	single := func(rune) int { return 1 }
	return slices.Compact([]string{rewrite(folded, single), rewrite(written, single), rewrite(written, utf16.RuneLen)})
}

// ToolNames returns the aliases that a target or a prefix under mcp/ stands for, given its folded form too.
func ToolNames(written, folded string) (names []string) {
	if !strings.HasPrefix(folded, Relative+tools) {
		return nil
	}
	for _, text := range hostSpellings(written, folded, "") {
		if rest, found := strings.CutPrefix(FoldPrefix(text), Relative+tools); found {
			names = append(names, Tools+rest)
		}
	}
	return slices.Compact(names)
}

// ToolGlobs returns the patterns for Aliases.Tool that a glob stands for, given what FoldedGlob made of it.
func ToolGlobs(pattern string, folded *Glob) (globs []*Glob) {
	if !strings.HasPrefix(folded.stem, tools) && !strings.HasPrefix(tools, folded.stem) {
		return nil
	}
	texts := hostSpellings(pattern, strings.ReplaceAll(foldPattern(pattern), foldedOne, "?"), "*?")
	for i := range texts {
		texts[i] = strings.TrimSuffix(texts[i], "/")
	}
	for _, text := range slices.Compact(texts) {
		globs = append(globs, FoldedGlob(text).Widened())
	}
	return globs
}
