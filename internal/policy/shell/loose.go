package shell

import (
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/target"
)

// A restriction's phrase is a program, steps and tokens. The steps are its subcommands and operands:
// a command must have them in order, with only options and their values between. The tokens come from
// its options and their values: a command may have them anywhere.

// maxCluster is the most letters after one dash that a phrase means as separate options: -rf, but not -exec.
const maxCluster = 3

func fold(text string) string { return string(target.AppendCaseless(nil, text)) }

func baseName(word string) string { return word[strings.LastIndexAny(word, `/\`)+1:] }

// programName returns the folded base name of a program.
func programName(word string) string {
	return strings.TrimSuffix(fold(baseName(word)), ".exe")
}

// Program returns the base name of the command's first word, or "" if that is not known.
func (c *Command) Program() string {
	if len(c.Words) == 0 || c.Words[0].Unknown {
		return ""
	}
	return baseName(c.Words[0].Text)
}

func isOption(word string) bool { return word != "" && (word[0] == '-' || word[0] == '+') }

// mayTakeValue reports whether the next word may belong to this one.
func mayTakeValue(word string) bool {
	return isOption(word) && word != "--" && !strings.Contains(word, "=")
}

// appendTokens appends the tokens that a command's word offers, or with wanted, those that a phrase's asks for.
func appendTokens(tokens []string, word string, wanted bool) []string {
	for isOption(word) {
		name, value, _ := strings.Cut(word, "=")
		cluster := name[0] == '-' && len(name) > 2 && isAlphanumeric(name[1])
		split := cluster && len(name) <= 1+maxCluster && madeOf(name[1:], "")
		if !split {
			tokens = append(tokens, name)
		}
		for i := 1; (split || cluster && !wanted) && i < len(name) && isAlphanumeric(name[i]); i++ {
			tokens = append(tokens, "-"+name[i:i+1])
		}
		if value == "" {
			return tokens
		}
		word = value
	}
	return append(tokens, word)
}

// pattern returns the steps and the sorted tokens of a phrase's arguments.
func pattern(args []string) (steps, tokens []string) {
	var previous string
	for _, word := range args {
		if word = fold(word); isOption(word) || mayTakeValue(previous) {
			tokens = appendTokens(tokens, word, true)
		} else {
			steps = append(steps, word)
		}
		previous = word
	}
	slices.Sort(tokens)
	return steps, slices.Compact(tokens)
}

// search matches one command's arguments against the phrases of its program.
type search struct {
	args    []Word           // folded
	stops   []int            // for each position, the next argument that cannot be passed over, or len(args)
	places  map[string][]int // where each argument stands
	tokens  map[string]bool  // made when first needed
	unknown bool
	seen    map[visit]bool
	whole   map[*node]bool // those of which every phrase is found, also by earlier searches
	found   []int32
}

type visit struct {
	node *node
	at   int
}

func newSearch(args []Word, found []int32, whole map[*node]bool) *search {
	s := &search{args: make([]Word, len(args)), stops: make([]int, len(args)+1), places: map[string][]int{}, seen: map[visit]bool{}, whole: whole, found: found}
	for i, arg := range args {
		s.args[i] = Word{fold(arg.Text), arg.Unknown}
		s.places[s.args[i].Text] = append(s.places[s.args[i].Text], i)
		s.unknown = s.unknown || arg.Unknown
	}
	s.stops[len(args)] = len(args)
	for i, arg := range slices.Backward(args) {
		s.stops[i] = i
		if !arg.Unknown && (isOption(arg.Text) || i > 0 && mayTakeValue(args[i-1].Text)) {
			s.stops[i] = s.stops[i+1]
		}
	}
	return s
}

// first reports whether this is the first visit.
func (s *search) first(n *node, at int) bool {
	seen := s.seen[visit{n, at}]
	s.seen[visit{n, at}] = true
	return !seen
}

func (s *search) takeAll(n *node) {
	if !s.whole[n] {
		s.whole[n], s.found = true, n.appendAll(s.found)
	}
}

// step goes on from a node that the arguments before position at have reached.
func (s *search) step(n *node, at int) {
	if n == nil || !s.first(n, at) {
		return
	}
	stop := s.stops[at]
	if stop < len(s.args) && s.args[stop].Unknown {
		s.takeAll(n)
		return
	}
	if s.first(n, -1) {
		s.collect(n)
	}
	if stop < len(s.args) {
		s.step(n.steps[s.args[stop].Text], stop+1)
	}
	// What may be an option's value may also be the next step. Its earliest place serves for all.
	try := func(word string) {
		places := s.places[word]
		if i, _ := slices.BinarySearch(places, at); i < len(places) && places[i] < stop {
			s.step(n.steps[word], places[i]+1)
		}
	}
	if len(n.steps) < stop-at {
		for word := range n.steps {
			try(word)
		}
		return
	}
	for _, arg := range s.args[at:stop] {
		try(arg.Text)
	}
}

// collect finds the phrases at a node whose tokens the command has.
func (s *search) collect(n *node) {
	if n == nil {
		return
	}
	s.found = append(s.found, n.phrases...)
	if len(n.tokens) == 0 {
		return
	}
	if s.unknown {
		for _, next := range n.tokens {
			s.takeAll(next)
		}
		return
	}
	if s.tokens == nil {
		s.tokens = map[string]bool{}
		for _, arg := range s.args {
			for _, token := range appendTokens(nil, arg.Text, false) {
				s.tokens[token] = true
			}
		}
	}
	if len(n.tokens) < len(s.tokens) {
		for token, next := range n.tokens {
			if s.tokens[token] {
				s.collect(next)
			}
		}
		return
	}
	for token := range s.tokens {
		s.collect(n.tokens[token])
	}
}
