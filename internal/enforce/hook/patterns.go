package hook

import (
	"regexp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/enforce"
)

// patternItems decides each item of a search's pattern: *.go,.env and {*.go,.env} both name .env.
func (e *event) patternItems(pattern, dir string) error {
	items, err := expandBraces(pattern)
	if err != nil {
		return err
	}
	// An item also names the file that is left when its stars match nothing, as .env* does.
	bare := strings.NewReplacer("**/", "", "*", "", `\`, "")
	for _, item := range items {
		names := []string{item}
		if e.tool == "Grep" {
			names = strings.FieldsFunc(item, func(r rune) bool { return r == ',' || blank(r) })
		}
		for _, name := range names {
			for _, name := range slices.Compact([]string{name, bare.Replace(name)}) {
				if name = strings.TrimFunc(name, blank); name == "" || name[0] == '!' { // That leaves files out.
					continue
				}
				err := e.pattern(name, dir)
				if err == nil && name[0] == '/' { // To ripgrep, that is the top of the search.
					err = e.pattern("."+name, dir)
				}
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// expandBraces returns each choice that a pattern's braces allow, from the innermost out.
func expandBraces(pattern string) ([]string, error) {
	innermost := regexp.MustCompile(`\{[^{}]*\}`)
	var done []string
	for queue := []string{pattern}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		at := innermost.FindStringIndex(next)
		if at == nil {
			done = append(done, next)
			continue
		}
		for choice := range strings.SplitSeq(next[at[0]+1:at[1]-1], ",") {
			if queue = append(queue, next[:at[0]]+choice+next[at[1]:]); len(queue)+len(done) > enforce.MaxActions {
				return nil, errTooMany
			}
		}
	}
	return done, nil
}
