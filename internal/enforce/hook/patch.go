package hook

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/enforce"
)

// change is what a patch does to one file.
type change struct {
	// what is add, update, delete or move. A move's path is its destination.
	what, path string
	// text is the patch from this change's header to the next.
	text string
}

var (
	headers = [][2]string{{"*** Add File:", "add"}, {"*** Update File:", "update"}, {"*** Delete File:", "delete"}, {"*** Move to:", "move"}}
	markers = []string{"*** Begin Patch", "*** End Patch", "*** End of File"}
)

func applyPatch(e *event) error {
	return e.each([]string{"command", "input", "patch"}, func(patch string) error {
		changes, err := parsePatch(patch)
		for i := 0; err == nil && i < len(changes); i++ {
			c := changes[i]
			parameters := canonjson.Map(field("change", c.what), field("patch", c.text))
			err = e.path("write", c.path, e.cwd, parameters)
			gone := c.path
			if err == nil && c.what == "move" { // The old file's content can be read under the new name.
				gone = changes[i-1].path
				err = e.path("read", gone, e.cwd, parameters)
			}
			if err == nil && (c.what == "move" || c.what == "delete") {
				err = e.guess(func() error { return e.path("delete", gone, e.cwd, parameters) })
			}
		}
		return err
	})
}

// parsePatch finds every file in a patch of Codex's. Codex accepts a header that is indented, so such
// a line counts even where it may be only context: that can add a file, and never hides one.
func parsePatch(patch string) ([]change, error) {
	var (
		changes    []change
		start, end int
	)
	for line := range strings.Lines(patch) {
		end += len(line)
		c, err := parseHeader(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d of the patch %w", strings.Count(patch[:end-len(line)], "\n")+1, err)
		case c.what == "move" && len(changes) == 0:
			return nil, errors.New("the patch moves a file that it has not named")
		case len(changes) > enforce.MaxActions:
			return nil, errTooMany
		case c.what != "":
			changes, start = append(changes, c), end-len(line)
		}
		if len(changes) > 0 {
			changes[len(changes)-1].text = patch[start:end]
		}
	}
	if len(changes) == 0 {
		return nil, errors.New("the patch names no file")
	}
	return changes, nil
}

// parseHeader returns no change for a line of content.
func parseHeader(line string) (change, error) {
	bare := strings.TrimLeftFunc(line, blank)
	for _, header := range headers {
		if rest, found := strings.CutPrefix(bare, header[0]); found {
			path, spaced := strings.CutPrefix(rest, " ")
			if !spaced || path == "" || path != strings.TrimFunc(path, blank) || strings.ContainsFunc(path, unicode.IsControl) {
				return change{}, errors.New("needs one space and then a path, with no control character and no space after it")
			}
			return change{what: header[1], path: path}, nil
		}
	}
	// An environment would put the files on another machine.
	if strings.HasPrefix(line, "***") && !slices.Contains(markers, strings.TrimFunc(line, blank)) || strings.HasPrefix(bare, "*** Environment ID") {
		return change{}, errors.New("has a header that Writ does not know")
	}
	return change{}, nil
}
