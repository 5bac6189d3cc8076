package target

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"
)

// expands is the shell's own rule, for a path of one or two names.
func expands(pattern, file string, dots bool) bool {
	patterns, names := strings.Split(pattern, "/"), strings.Split(file, "/")
	if patterns[0] == "**" {
		return len(names) > 0 && expands(strings.Join(patterns[1:], "/"), file, dots) ||
			len(names) > 1 && (dots || names[0][0] != '.') && expands(pattern, strings.Join(names[1:], "/"), dots)
	}
	for i, name := range names {
		if len(names) != len(patterns) || name[0] == '.' && patterns[i][0] != '.' && !dots {
			return false
		}
		if matched, _ := path.Match(patterns[i], name); !matched {
			return false
		}
	}
	return true
}

func TestWildcardsAgainstEveryShortPath(t *testing.T) {
	names := strings.Fields("a b x aa ab ba bb xa ax .a .b .x a.b .ab .aa .ba aab aba")
	files := append([]string{}, names...)
	for _, dir := range names {
		for _, name := range names {
			files = append(files, dir+"/"+name)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() string {
		pieces := strings.Fields("a b * ? .a a* *b .* ?b a.b a?")
		one := pieces[random.IntN(len(pieces))]
		return [...]string{one, "**/" + one, pieces[random.IntN(len(pieces))] + "/" + one}[random.IntN(3)]
	}
	var apart, covering int
	for range 1500 {
		rule, word, dots := draw(), draw(), random.IntN(2) == 0
		folded, literal := FoldedGlob("/"+rule), LiteralGlob("/"+rule, true)
		overlaps, _ := folded.Overlaps(Wild{Text: []byte("/" + word + "/"), Dots: dots}, 1<<20)
		covers, _ := literal.Covers(Wild{Text: []byte("/" + word)})
		for _, file := range files {
			if matched, _ := literal.Match([]byte("/"+file), 1<<20); !expands(word, file, dots) {
				continue
			} else if matched && !overlaps || !matched && covers {
				t.Fatalf("%s may be %s, which %s matches: %t; overlaps %t, covers %t", word, file, rule, matched, overlaps, covers)
			}
		}
		if !overlaps {
			apart++
		}
		if covers {
			covering++
		}
	}
	if apart < 500 || covering < 50 {
		t.Errorf("only %d pairs were told apart, and %d covered", apart, covering)
	}
}
