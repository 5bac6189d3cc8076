package shell

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A line is parsed as bash, but its host may give it to dash or zsh. This file finds the syntax that bash accepts
// and one of those reads otherwise. It adds what they would run or write, or else refuses the line.

var (
	errBang        = errors.New("the command line has >! which zsh and bash read differently: write >| or quote the name")
	errBothStreams = errors.New("the command line has words after &> which dash runs as a command: put &> last")
	errDescriptor  = errors.New("the command line has a descriptor that some shells take for a word: use 0 to 9")
	errNumberRange = errors.New("the command line has <1-9> which is a wildcard in zsh: put a space before the >")
	errPathQuoting = errors.New("the command line redirects to =name, $'…' or $\"…\" which shells read differently: " +
		"put the path in plain quotes")
	errEscapedQuote = errors.New(`the command line has \' within $'…' where dash ends the quote: use double quotes`)
	errTestAsList   = errors.New("the command line has [[ ]], (( )) or $[ ] that dash reads as other commands: " +
		"write [ ] or $(( ))")
	errCoprocName = errors.New("the command line names a coproc, and zsh runs the name: leave it out")
)

// differs refuses the line, unless bash is known to read it.
func (s *script) differs(err error) {
	switch {
	case s.bashOnly || s.basic:
	case (errors.Is(err, errEscapedQuote) || errors.Is(err, errTestAsList)) && strings.ContainsAny(s.src, "<>"):
		s.fail(err) // It may hide a file, for which no command can stand in.
	case s.ambiguity == nil:
		s.ambiguity = err
	}
}

// zshRunsText records syntax with which zsh may run any command.
func (s *script) zshRunsText(source string) {
	if !s.bashOnly {
		s.mayRunCode(source)
	}
}

var numberRange = regexp.MustCompile(`^<\d*-\d*>`)

// checkRedirection refuses a redirection that another shell splits into other words.
func (s *script) checkRedirection(stmt *syntax.Stmt, r *syntax.Redirect) {
	var hasWords, wordsFollow bool
	switch node := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		hasWords = len(node.Args) != 1 || node.Args[0].Lit() != "exec"
		wordsFollow = node.End().After(r.OpPos)
	case *syntax.DeclClause, *syntax.LetClause:
		hasWords, wordsFollow = true, node.End().After(r.OpPos)
	}
	operator := s.src[min(offset(r.OpPos), len(s.src)):]
	word := s.argument(r.Word)
	switch {
	case wordsFollow && (r.Op == syntax.RdrAll || r.Op == syntax.AppAll):
		s.differs(errBothStreams)
	case r.N != nil && len(r.N.Value) > 1 && (wordsFollow || hasWords && isNumber(r.N.Value)):
		s.differs(errDescriptor)
	case numberRange.MatchString(operator):
		s.differs(errNumberRange)
	case r.Op == syntax.WordHdoc:
	case strings.HasPrefix(word.shape, "!"):
		s.differs(errBang)
	case word.dollarQuoted || word.namesProgram() || word.falseHome() && word.Text != "~" && s.emptyQuotesFirst(r.Word):
		s.differs(errPathQuoting)
	}
}

// emptyQuotesFirst reports whether a word begins with empty quotes, after which zsh still expands a tilde.
func (s *script) emptyQuotesFirst(word *syntax.Word) bool {
	return strings.HasPrefix(s.source(word), "''") || strings.HasPrefix(s.source(word), `""`)
}

// namesProgram reports whether zsh may replace the word, =name, with the path of that program.
func (a argument) namesProgram() bool {
	return len(a.Text) > 1 && a.Text[0] == '=' && strings.HasPrefix(strings.TrimLeft(a.shape, string(quotedMark)), "=")
}

// zshSyntax reports whether zsh finds syntax in what bash takes for a program: {a b}, a &!b or 1=x a.
func zshSyntax(program argument) bool {
	name, _, assigns := strings.Cut(program.shape, "=")
	return strings.IndexAny(program.shape, "{!") == 0 || assigns && !strings.Contains(name, "/") || program.namesProgram()
}

var (
	// In zsh, $~x makes the value a wildcard, whose qualifiers run code, and $=x[i] has a subscript.
	zshFlags = regexp.MustCompile(`\$[=^+#]*~|\$[=^+#]+\w*[\[:]`)
	// In zsh, the i of $x[i] and of $x:F:i:h is arithmetic. To bash, what follows $x is text.
	zshSuffix      = regexp.MustCompile(`^(\w*\[|(:[a-zA-Z&]+)*:[fgw]*F)`)
	plainSubscript = regexp.MustCompile(`^\[(-?\d+(,-?\d+)?|[@*])\]([^\[:]|$)`)
)

// checkExpansion looks at one part of a word, which may be in double quotes, and at the text after it.
func (s *script) checkExpansion(parts []syntax.WordPart, i int, quoted bool) {
	switch node := parts[i].(type) {
	case *syntax.Lit:
		if !quoted && strings.Contains(node.Value, "$") || strings.HasSuffix(node.Value, "$") {
			// The parser may end the text at the $, so the flags are looked for in the parts that follow too.
			if text := literalRun(parts[i:]); zshFlags.MatchString(text) {
				s.zshRunsText(text)
			}
		}
	case *syntax.SglQuoted:
		if _, rest, escaped := strings.Cut(s.src[min(offset(node.Left)+2, len(s.src)):], "'"); escaped &&
			node.Dollar && strings.Contains(node.Value, "'") && !s.alsoPOSIX && !unclosedQuote.MatchString(rest) {
			s.differs(errEscapedQuote)
		}
	case *syntax.ArithmExp:
		if node.Bracket && strings.ContainsAny(s.source(node), "<>&|;#\n") {
			s.differs(errTestAsList)
		}
	case *syntax.ParamExp:
		after := literalRun(parts[i+1:])
		if node.Short && (zshSuffix.MatchString(after) && !plainSubscript.MatchString(after) ||
			s.source(node) == "$#" && strings.HasPrefix(after, "~")) {
			s.zshRunsText(s.source(node) + after)
		}
		// The (e:code:) of ${x:-*(e:code:)} is a qualifier of the wildcard.
		if !quoted && node.Exp != nil && node.Exp.Word != nil && slices.ContainsFunc(node.Exp.Word.Parts, hasBracket) {
			s.zshRunsText(s.source(node))
		}
	}
}

// unclosedQuote is the end of a line that dash refuses whole: the s' of $'it\'s'.
var unclosedQuote = regexp.MustCompile("^[^'\"`\\\\#$<\n]*'[^'\n]*$")

// literalRun returns the text of the first two parts, as far as they are plain text.
func literalRun(parts []syntax.WordPart) (text string) {
	for _, part := range parts[:min(len(parts), 2)] {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			break
		}
		text += lit.Value
	}
	return text
}

func hasBracket(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && strings.Contains(lit.Value, "(")
}

// readAsDash reads [[ ]] or (( )) as dash does, which has neither. To dash, [[ a > b || c ]] runs a missing
// program with its output in b, and then runs c. It returns the commands, and records the files.
func (s *script) readAsDash(text string) []Command {
	if s.bashOnly || s.basic || !strings.ContainsAny(text, "|&<>\n") || !s.spend(len(text)) {
		return nil
	}
	file, err := parseTree(text, syntax.LangBash)
	if err != nil {
		// A bracket after a word stops dash too, before it has run anything on that line.
		if !strings.Contains(text, "(") || strings.Contains(text, "\n") || strings.Contains(text, "<<") {
			s.differs(errTestAsList)
		}
		return nil
	}
	inner := script{findings: s.findings, place: s.place, src: text, depth: s.depth}
	for _, stmt := range file.Stmts {
		inner.dashStatement(stmt, s.mayBeSkipped)
	}
	return inner.commands
}

// dashStatement records what dash may run, and reports whether that is sure to fail for want of a program.
func (s *script) dashStatement(stmt *syntax.Stmt, mayBeSkipped bool) (fails bool) {
	defer s.leave()
	if !s.enter() {
		return false
	}
	switch node := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		left := s.dashStatement(node.X, mayBeSkipped)
		if left && node.Op == syntax.AndStmt {
			return !stmt.Negated
		}
		right := s.dashStatement(node.Y, mayBeSkipped)
		return right && (left || node.Op != syntax.OrStmt) && !stmt.Negated
	case *syntax.CallExpr:
		if len(node.Assigns) == 0 && missingProgram.MatchString(s.source(node.Args[0])) {
			for _, r := range stmt.Redirs {
				s.redirect(r)
			}
			return !stmt.Negated && !mayBeSkipped
		}
	}
	s.statement(stmt)
	return false
}

// missingProgram is a first word that names no program: a bracket, a test such as -f, or a number.
var missingProgram = regexp.MustCompile(`^(\\\[\[|\\\]\]|-[a-zA-Z]|\d+|\$[#?])$`)
