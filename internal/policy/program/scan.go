package program

import (
	"slices"
	"strings"
)

// reader holds what has been learnt of one command.
type reader struct {
	Reading
	*entry
	rest     []Word // the words after Name
	offered  map[string]bool
	given    []given
	operands []operand
	roles    []string // of the operands, as the options leave them
	implied  []string
	tree     bool
	dashes   bool // -- has ended the options
	stopped  bool // something else has
	scanned  bool // the options have been read, so that what is used is an operand
	alters   bool // the output is not lines of the input
	dir      Word
	projects []Word
	into     []Word // the values that the entry's code places
	patterns []Word // of the names that a search looks in
	suffix   Word   // of backups
	scripts  []Word
	hazards  *hazards
	// strangers counts the unknown options before the first operand, each of which may take it for a value.
	strangers int
}

// given is an option that the command has.
type given struct {
	*option
	values   []Word
	next     []Word // the words after it
	operands int    // how many came before it
}

type operand struct {
	Word
	spare  bool // it may be no operand at all, as the further matches of a wildcard in an option's value are
	dashed bool // it comes after --
}

func (r *reader) doubt(why string) {
	if r.Doubt == "" {
		r.Doubt = r.name + " " + why
	}
}

// lost records that the words cannot be told apart.
func (r *reader) lost(why string) {
	r.Exact = false
	r.doubt(why)
}

func (r *reader) offer(spellings ...string) {
	for _, s := range spellings {
		if !r.offered[s] {
			r.offered[s] = true
			r.Options = append(r.Options, s)
		}
	}
}

// with reports whether any of the options is given.
func (r *reader) with(spellings ...string) bool {
	return slices.ContainsFunc(spellings, func(s string) bool { return r.offered[s] })
}

func (r *reader) enter(e *entry, args []Word) {
	r.entry, r.Name, r.rest, r.hazards = e, strings.Fields(e.name), args, nil
	r.roles, r.implied, r.tree = e.args, e.here, e.is("tree")
	if e.fault != nil {
		r.lost("has a faulty entry in the table")
	}
}

func (r *reader) read(e *entry, args []Word) {
	r.enter(e, args)
	for r.is("commands") {
		var deeper bool
		if args, deeper = r.descend(args); !deeper {
			break
		}
	}
	switch r.code {
	case "find":
		r.find(args)
		return
	case "tar":
		args = r.dashedTar(args)
	}
	for len(args) > 0 {
		args = r.next(args)
	}
	r.finish()
}

// descend reads the options before a subcommand, and enters that. It returns the words that are left.
func (r *reader) descend(args []Word) (rest []Word, deeper bool) {
	for len(args) > 0 && len(r.operands) == 0 && !r.stopped {
		w := args[0]
		if r.name == "cargo" && w.begins("+") && !w.has(marks+"/") {
			args = args[1:]
			continue
		}
		if sub := r.subcommand(string(w)); sub != nil {
			r.enter(sub, args[1:])
			return args[1:], true
		}
		name, _, _ := w.cut("=")
		if !w.begins("-") || w == "--" || r.bare != "" && !r.is("open") && r.options[string(name)] == nil {
			break
		}
		args = r.next(args)
	}
	meant := r.other
	switch {
	case len(r.operands) > 0 || len(args) > 0 && !args[0].Known():
		r.lost("has a subcommand that is not known until the line runs")
		return args, false
	case r.stopped: // an option such as --version stands for the subcommand
		return args, false
	case len(args) > 0 && args[0] == "--" && r.is("open"):
		meant = ""
	case len(args) == 0 || args[0].begins("-"):
		meant = r.bare
	}
	if sub := r.subcommand(meant); sub != nil {
		r.enter(sub, args)
		return args, true
	}
	if len(args) > 0 {
		if !r.is("open") || args[0] == "--" {
			r.lost("has a subcommand that the table lacks")
		} else {
			r.Name, r.rest, r.Exact = append(r.Name, string(args[0])), args[1:], false
			r.entry = &entry{name: r.name, options: r.options, traits: passedOn(r.traits)}
			return args[1:], false
		}
	}
	return args, false
}

// next reads one operand, or one word of options with their values.
func (r *reader) next(args []Word) []Word {
	w := args[0]
	switch {
	case r.dashes || r.stopped:
		r.operands = append(r.operands, operand{Word: w, dashed: r.dashes})
	case w == "--":
		r.dashes = true
	case w.begins("-") && w != "-":
		if w.has(Words) {
			r.unsure(Words)
		}
		return r.optionWord(w, args[1:])
	case w.begins(Unknown) || w.has(Words):
		r.unsure(w)
		r.stopped = r.is("ordered")
	default:
		r.wildcard(w)
		r.operands, r.stopped = append(r.operands, operand{Word: w}), r.is("ordered")
	}
	return args[1:]
}

// unsure takes a word that may turn out to be options or operands.
func (r *reader) unsure(w Word) {
	r.Exact, r.alters = false, true
	if r.risks().matter {
		r.doubt("has a word that may turn out to be an option")
	}
	r.operands = append(r.operands, operand{Word: w, spare: !r.is("ordered")})
}

// wildcard allows for a match that is named like an option, as * matches a file called -rf.
func (r *reader) wildcard(w Word) {
	if !w.begins(wild) {
		return
	}
	h, mayBeFlag := r.risks(), !w.has("./")
	r.Exact, r.alters = r.Exact && !mayBeFlag && !h.shortValue, true
	if !r.is("open") && (h.harmfulValue || h.harmfulFlag && (mayBeFlag || h.shortValue)) {
		r.lost("has a wildcard that may match a file named like an option: begin it with ./")
	}
}

func (r *reader) optionWord(w Word, args []Word) []Word {
	name, value, attached := w.cut("=")
	long := strings.HasPrefix(string(w), "--")
	o := r.options[string(name)]
	if o == nil && long && r.is("unclustered") {
		o = r.options[string(name[1:])]
	}
	switch {
	case o != nil && (long || len(name) > 2 || r.is("unclustered")):
		return r.take(o, value, attached, args)
	case r.is("numeric") && isNumber(string(w[1:])):
	case long && r.negated(string(name)):
		r.offer(string(name))
	case long || r.is("unclustered"):
		if r.stranger(name, value, attached); r.is("open") {
			r.strangeValue(w, args)
		}
	case len(name) > 3 && r.abbreviates("-"+string(name)): // npm takes -prefix for --prefix
		r.lost("has no known option " + printable(name))
	default:
		return r.cluster(w, args)
	}
	return args
}

// negated reports whether a name is --no-x for an option --x that has no effects, and has not been given.
func (r *reader) negated(name string) bool {
	positive, ok := strings.CutPrefix(name, "--no-")
	o := r.options["--"+positive]
	return ok && r.is("negating") && o != nil && len(o.effects) == 0 && !r.with("--"+positive)
}

// cluster reads one-letter options that share a dash.
func (r *reader) cluster(w Word, args []Word) []Word {
	mentioned := false
	for i := 1; i < len(w); i++ {
		o := r.options["-"+string(w[i:i+1])]
		switch {
		case o != nil && len(o.values) > 0 && mentioned: // it may be no option, but part of the unknown one
			r.take(o, w[i+1:], i+1 < len(w), args)
			return args
		case o != nil && len(o.values) > 0:
			return r.take(o, w[i+1:], i+1 < len(w), args)
		case o != nil:
			r.take(o, "", false, nil)
		case r.is("numeric") && isDigit(w[i]):
		case mentioned && isLetter(w[i]):
			r.offer("-" + string(w[i:i+1]))
		case mentioned:
			return args
		default:
			r.stranger("-"+w[i:i+1], w[i+1:], false)
			mentioned = true
		}
	}
	return args
}

// stranger takes an option that the entry lacks.
func (r *reader) stranger(name, value Word, attached bool) {
	if !name.Known() {
		r.unsure(Unknown)
		return
	}
	r.Exact, r.alters = false, true
	r.offer(string(name))
	if !attached && len(r.operands) == 0 {
		r.strangers++
	}
	// Where a word's place gives its meaning, it matters whether the option takes the next one.
	placed := !attached && (r.is("commands") || r.is("ordered"))
	if !r.is("lenient") && (!r.is("open") || placed || r.abbreviates(string(name))) {
		r.doubt("has no known option " + printable(name))
	}
	if !r.is("lenient") {
		r.mention(value)
	}
}

// abbreviates reports whether the program may take a name for a longer one that matters.
func (r *reader) abbreviates(name string) bool {
	if !r.is("abbreviating") || len(name) < 3 {
		return false
	}
	for spelling, o := range r.options {
		if strings.HasPrefix(spelling, name) && o.matters() {
			return true
		}
	}
	return false
}

// printable cuts an option's name short of anything that may be a value.
func printable(name Word) string {
	end := 0
	for end < min(len(name), 32) && (isLetter(name[end]) || isDigit(name[end]) || name[end] == '-') {
		end++
	}
	return string(name[:end])
}

// take records an option, and returns the words after its values.
func (r *reader) take(o *option, value Word, attached bool, args []Word) []Word {
	g := given{option: o, operands: len(r.operands)}
	if attached {
		if g.values = []Word{value}; len(o.values) == 0 && !r.is("open") {
			r.lost("takes no value for " + o.spellings[0])
		}
	}
	for ; !o.optional && len(g.values) < len(o.values) && len(args) > 0; args = args[1:] {
		w := args[0]
		g.values = append(g.values, w)
		switch {
		case r.is("rereading") && w.begins("-") && len(w) > 1 && !isDigit(w[1]):
			r.lost("may take the value of " + o.spellings[0] + " for an option: write the two as one word")
		case w.has(Words):
			r.unsure(w)
		case w.many() && r.is("ordered"):
			r.lost("has a wildcard in the value of " + o.spellings[0])
		case w.many() || r.is("bsd") && g.operands > 0: // to BSD's programs, all after an operand are operands
			r.wildcard(w)
			r.operands = append(r.operands, operand{Word: w, spare: true})
		}
	}
	g.next = args
	r.given = append(r.given, g)
	r.offer(o.spellings...)
	r.apply(o)
	for i, w := range g.values[:min(len(g.values), len(o.values))] {
		r.use(o.values[i], w)
	}
	return args
}

func (r *reader) apply(o *option) {
	r.alters = r.alters || !o.does("keeps")
	r.tree = r.tree || o.does("tree")
	r.stopped = r.stopped || o.does("last")
	for _, other := range slices.Concat(o.effects["as"], o.effects["means"]) {
		if r.offer(other); r.options[other] != nil {
			r.offer(r.options[other].spellings...)
		}
	}
	if o.does("doubt") {
		r.doubt(o.spellings[len(o.spellings)-1] + " may run or use what the line does not show")
	}
	// Of two options that set the roles, the one that does harm stands, whichever comes last.
	if roles, ok := o.effects["args"]; ok && (slices.Equal(r.roles, r.args) || !slices.ContainsFunc(r.roles, harmful)) {
		r.roles = roles
	}
	if o.does("here") {
		r.implied = o.effects["here"]
	}
	if o.does("backup") && r.suffix == "" {
		r.suffix = "~"
	}
	if uses := o.effects["uses"]; len(uses) == 2 {
		r.use(uses[0], Word(strings.Replace(uses[1], "~", Home, 1)))
	}
}

// offerShorthands offers each option that is short for several which are all given: -D for --delete --force.
func (r *reader) offerShorthands() {
	var shorthands []string
	for spelling, o := range r.options {
		if o.does("means") && !slices.ContainsFunc(o.effects["means"], func(s string) bool { return !r.offered[s] }) {
			shorthands = append(shorthands, spelling)
		}
	}
	slices.Sort(shorthands)
	r.offer(shorthands...)
}

// hazards sums up what an entry's options can do.
type hazards struct {
	matter                    bool // one changes which files are used, or what runs
	harmfulValue, harmfulFlag bool // one with a value, or without, writes or runs something
	shortValue                bool // one letter takes a value, so that a word of options may end in any text
}

func (r *reader) risks() *hazards {
	if r.hazards != nil {
		return r.hazards
	}
	h := &hazards{matter: r.is("open") || r.is("commands")}
	changes := slices.ContainsFunc(r.args, harmful)
	for spelling, o := range r.options {
		harm := o.does("doubt") || changes && o.does("tree") ||
			slices.ContainsFunc(slices.Concat(o.values, o.effects["args"], o.effects["uses"]), harmful)
		h.matter = h.matter || o.matters()
		h.harmfulValue = h.harmfulValue || harm && len(o.values) > 0
		h.harmfulFlag = h.harmfulFlag || harm && len(o.values) == 0
		h.shortValue = h.shortValue || len(spelling) == 2 && len(o.values) > 0
	}
	if r.is("lenient") {
		h = &hazards{}
	}
	r.hazards = h
	return h
}

func (o *option) matters() bool {
	return len(o.effects) > 0 && (len(o.effects) > 1 || !o.does("keeps")) ||
		slices.ContainsFunc(o.values, func(role string) bool { return role != "" })
}
