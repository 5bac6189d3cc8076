package suite

import (
	"io"
	"iter"
	"slices"

	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/policy/action"
)

// maxCallLines is the most actions that a tool call has.
const maxCallLines = 1024

// Calls is Records with the lines of each tool call together.
func Calls(r io.Reader) iter.Seq2[[]Case, *Problem] {
	return func(yield func([]Case, *Problem) bool) {
		var call []Case
		for c, problem := range Records(r) {
			if len(call) > 0 && (problem != nil || len(call) == maxCallLines || !continues(call, c)) {
				if !yield(call, nil) {
					return
				}
				call = nil
			}
			if problem == nil {
				call = append(call, c)
			} else if !yield(nil, problem) {
				return
			}
		}
		if len(call) > 0 {
			yield(call, nil)
		}
	}
}

// continues reports whether c is of that call. Where lines do not name their call, it is if it is about
// another file, with the same tool, second and arguments, as the other end of a link or of a move is.
func continues(call []Case, c Case) bool {
	first := call[0]
	if first.Notes.Call != "" || c.Notes.Call != "" {
		return first.Notes.Call == c.Notes.Call
	}
	repeats := func(d Case) bool { return d.Action.Digest == c.Action.Digest }
	return c.Action.Kind == action.File && len(c.Action.Parameters.Members) > 0 && c.Name == first.Name &&
		c.Seen != nil && first.Seen != nil && c.Seen.Equal(*first.Seen) && !slices.ContainsFunc(call, repeats) &&
		canonjson.Digest("", c.Action.Parameters) == canonjson.Digest("", first.Action.Parameters)
}
