package program

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// The format of these files is in docs/programs.md.
//
//go:embed table/*.txt
var tableFiles embed.FS

// entry is what the table says of one program or subcommand.
type entry struct {
	name    string // in its usual spelling, with the words before it
	traits  []string
	args    []string // the roles of the operands
	paths   []string // the roles of those after --, where they differ
	here    []string // what it does to the directory that it works in
	code    string   // the function that reads what roles cannot express
	bare    string   // the subcommand that is meant when none is given
	other   string   // the subcommand that is meant when the word is none
	options map[string]*option
	fault   error
}

func (e *entry) is(trait string) bool { return slices.Contains(e.traits, trait) }

type option struct {
	spellings []string
	values    []string // their roles
	optional  bool     // it has a value only within its own word
	effects   map[string][]string
}

func (o *option) does(effect string) bool {
	_, ok := o.effects[effect]
	return ok
}

var (
	knownTraits = strings.Fields(
		`abbreviating bsd commands filter lenient negating numeric open ordered rereading searching shared tree
		unclustered`)
	knownEffects = strings.Fields("args as backup doubt here keeps last means tree uses")
)

// section is the text of an entry, which is parsed when it is first needed.
type section struct {
	name, body string
	once       sync.Once
	entry      *entry
}

var sections = sync.OnceValue(func() map[string]*section {
	index := map[string]*section{}
	files, _ := tableFiles.ReadDir("table")
	for _, file := range files {
		text, _ := tableFiles.ReadFile("table/" + file.Name())
		split(string(text), func(spelling string, s *section) { index[spelling] = s })
	}
	return index
})

// split finds the entries of a file. The header "= npm: install|i ci" begins npm install, also spelled npm i,
// and npm ci, which share the lines below it.
func split(text string, found func(spelling string, s *section)) {
	for _, part := range strings.Split(text, "\n= ")[1:] {
		header, body, _ := strings.Cut(part, "\n")
		parent, names, nested := strings.Cut(header, ": ")
		if parent += " "; !nested {
			parent, names = "", header
		}
		for name := range strings.FieldsSeq(names) {
			usual, _, _ := strings.Cut(name, "|")
			s := &section{name: parent + usual, body: body}
			for spelling := range strings.SplitSeq(name, "|") {
				found(parent+spelling, s)
			}
		}
	}
}

// lookup returns the entry for a program, or nil.
func lookup(name string) *entry {
	if strings.ContainsAny(name, " @") {
		return nil
	}
	return sections()[name].parsed()
}

// subcommand returns the entry for a word after this one's name, or nil.
func (e *entry) subcommand(word string) *entry {
	if word == "" || strings.Contains(word, " ") {
		return nil
	}
	return sections()[e.name+" "+word].parsed()
}

func (s *section) parsed() *entry {
	if s == nil {
		return nil
	}
	s.once.Do(func() {
		e := &entry{name: s.name, options: map[string]*option{}}
		if i := strings.LastIndexByte(s.name, ' '); i > 0 {
			if parent := sections()[s.name[:i]].parsed(); parent != nil && parent.is("shared") {
				e.inherit(parent)
			}
		}
		e.fault = e.parse(s.body, 0)
		s.entry = e
	})
	return s.entry
}

func (e *entry) inherit(parent *entry) {
	e.here = parent.here
	e.traits = passedOn(parent.traits)
	maps.Copy(e.options, parent.options)
}

func passedOn(traits []string) []string {
	return slices.DeleteFunc(slices.Clone(traits), func(trait string) bool { return trait == "commands" })
}

func (e *entry) parse(body string, depth int) error {
	for line := range strings.Lines(body) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0][0] == '#' {
			continue
		}
		key, rest := fields[0], fields[1:]
		switch text := strings.Join(rest, " "); key {
		case "is":
			if slices.ContainsFunc(rest, func(t string) bool { return !slices.Contains(knownTraits, t) }) {
				return fmt.Errorf("unknown trait in %q", line)
			}
			e.traits = append(e.traits, rest...)
		case "args":
			e.args = rest
		case "paths":
			e.paths = rest
		case "here":
			e.here = rest
		case "code":
			e.code = text
		case "bare":
			e.bare = text
		case "else":
			e.other = text
		case "like":
			model := sections()[text]
			if model == nil || depth > 4 {
				return fmt.Errorf("no entry %q to be like", text)
			}
			if err := e.parse(model.body, depth+1); err != nil {
				return err
			}
		default:
			if err := e.parseOptions(strings.Join(fields, " ")); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseOptions reads a line such as "-e,--regexp= -f,--file=read : args read*; keeps".
func (e *entry) parseOptions(line string) error {
	list, after, _ := strings.Cut(line, " : ")
	effects := map[string][]string{}
	for effect := range strings.SplitSeq(after, ";") {
		if fields := strings.Fields(effect); len(fields) > 0 {
			if !slices.Contains(knownEffects, fields[0]) {
				return fmt.Errorf("unknown effect %q", fields[0])
			}
			effects[fields[0]] = fields[1:]
		}
	}
	for field := range strings.FieldsSeq(list) {
		o := &option{effects: effects}
		if before, value, ok := strings.Cut(field, "[="); ok {
			field, o.optional = before+"="+strings.TrimSuffix(value, "]"), true
		}
		parts := strings.Split(field, "=")
		o.spellings, o.values = strings.Split(parts[0], ","), parts[1:]
		for _, spelling := range o.spellings {
			if len(spelling) < 2 || spelling[0] != '-' {
				return fmt.Errorf("%q is no option", spelling)
			}
			e.options[spelling] = o
		}
	}
	return nil
}
