package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/writ/writ/internal/policy/program"
)

var reservedWords = strings.Fields("! [[ ]] { } case coproc do done elif else esac fi for function if in select then time until while")

// enter counts a level of nesting, which leave gives back, and reports whether to go on.
func (s *script) enter() bool {
	if s.depth++; s.depth > maxNesting {
		s.fail(errDeep)
	}
	return s.err == nil
}

func (s *script) leave() { s.depth-- }

func (s *script) statements(list []*syntax.Stmt) {
	for _, stmt := range list {
		s.statement(stmt)
	}
}

func (s *script) statement(stmt *syntax.Stmt) {
	defer s.leave()
	if !s.enter() || stmt == nil {
		return
	}
	outer, start := s.mayBeSkipped, s.here
	_, simple := stmt.Cmd.(*syntax.CallExpr)
	_, joined := stmt.Cmd.(*syntax.BinaryCmd)
	// Only errors may be sent elsewhere, for a pipe to be followed.
	piped := !slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool {
		return r.N == nil || r.N.Value != "2" || r.Word.Lit() != nowhere
	})
	if !simple || !piped {
		s.input = nil
	}
	s.mayBeSkipped = outer || stmt.Negated
	s.command(stmt.Cmd)
	end, surely, printed := s.here, s.surely, s.printed
	s.mayBeSkipped, s.here, s.input = outer, start, nil
	for _, r := range stmt.Redirs {
		s.checkRedirection(stmt, r)
		s.redirect(r)
	}
	if _, apart := stmt.Cmd.(*syntax.Subshell); !apart {
		s.here = end
	}
	s.surely, s.printed = nil, nil
	if (simple || joined) && !stmt.Negated && !stmt.Background && !stmt.Coprocess {
		if s.surely = surely; piped {
			s.printed = printed
		}
	}
}

// joined walks two statements with &&, || or a pipe between them.
func (s *script) joined(node *syntax.BinaryCmd) {
	s.leave() // a long list is a deep tree, but no nesting
	defer s.enter()
	s.statement(node.X)
	s.mayBeSkipped = s.mayBeSkipped || node.Op == syntax.OrStmt
	either := s.here
	switch {
	case node.Op == syntax.AndStmt && s.surely != nil:
		s.here = s.surely
	case node.Op == syntax.Pipe:
		s.input = s.printed
	}
	s.statement(node.Y)
	switch {
	case node.Op != syntax.AndStmt:
		s.surely = nil
	case s.surely == nil:
		s.surely = s.here
	}
	if s.here = either.or(s.here); node.Op != syntax.Pipe {
		s.printed = nil
	}
}

func (s *script) command(command syntax.Command) {
	switch node := command.(type) {
	case nil: // only redirections
	case *syntax.CallExpr:
		s.call(node)
	case *syntax.BinaryCmd:
		s.joined(node)
	case *syntax.Subshell:
		s.statements(node.Stmts)
	case *syntax.Block:
		s.statements(node.Stmts)
	case *syntax.IfClause:
		for ; node != nil; node = node.Else {
			s.statements(node.Cond)
			s.statements(node.Then)
		}
	case *syntax.WhileClause:
		s.repeatedly(func() {
			s.statements(node.Cond)
			s.statements(node.Do)
		})
	case *syntax.ForClause:
		s.loop(node.Loop)
		s.repeatedly(func() { s.statements(node.Do) })
	case *syntax.CaseClause:
		s.expansions(node.Word)
		for _, item := range node.Items {
			s.expansions(item.Patterns...)
			s.statements(item.Stmts)
		}
	case *syntax.FuncDecl:
		s.assigns("")
		s.repeatedly(func() { s.statement(node.Body) })
	case *syntax.TimeClause:
		at := len(s.commands)
		s.statement(node.Stmt)
		if at < len(s.commands) && strings.HasPrefix(strings.TrimLeft(s.commands[at].Text, "$'"), "-") {
			s.fail(errUnsupported) // an option of time, which the parser took for the program
		}
	case *syntax.CoprocClause:
		s.coprocess(node)
	case *syntax.ArithmCmd:
		s.arithmetic(node, node.X)
		// Its commands are numbers, or else the arithmetic already counts as any command.
		s.readAsDash(strings.TrimSuffix(strings.TrimPrefix(s.source(node), "(("), "))"))
	case *syntax.TestClause:
		s.test(node.X)
		s.commands = append(s.commands, s.readAsDash(`\`+strings.TrimSuffix(s.source(node), "]]")+`\]]`)...)
	case *syntax.DeclClause:
		s.declaration(node)
	case *syntax.LetClause:
		s.let(node)
	default:
		s.fail(errUnsupported)
	}
}

func (s *script) loop(loop syntax.Loop) {
	switch node := loop.(type) {
	case *syntax.WordIter:
		s.assigns(node.Name.Value)
		s.expansions(node.Items...)
	case *syntax.CStyleLoop:
		s.repeatedly(func() { s.arithmetic(node, node.Init, node.Cond, node.Post) })
	default:
		s.fail(errUnsupported)
	}
}

func (s *script) coprocess(node *syntax.CoprocClause) {
	if s.end > 0 { // bash 5.2 prints a substitution and reads it again, and then runs a program named COPROC
		s.fail(errUnsupported)
	}
	switch node.Stmt.Cmd.(type) {
	case *syntax.Block, *syntax.Subshell:
	default:
		// The parser takes the first word for a name, and puts it back in the wrong place among assignments.
		call, simple := node.Stmt.Cmd.(*syntax.CallExpr)
		if !simple || node.Name != nil || len(call.Assigns) > 0 || len(call.Args) == 0 || strings.Contains(s.source(call.Args[0]), "=") {
			s.fail(errUnsupported)
		}
	}
	if node.Name != nil {
		if strings.Contains(s.source(node), "\n") { // on one line, zsh stops at the closing brace
			s.differs(errCoprocName)
		}
		s.assigns(node.Name.Lit())
		s.expansions(node.Name)
	}
	s.statement(node.Stmt)
}

func (s *script) call(node *syntax.CallExpr) {
	args := make([]argument, len(node.Args))
	for i, word := range node.Args {
		args[i] = s.argument(word)
	}
	if len(args) > 0 {
		// Bash reads syntax here: a reserved word, an assignment, or name[ up to its bracket, across spaces.
		first := args[0].shape
		name, _, subscript := strings.Cut(first, "[")
		if first != "time" && slices.Contains(reservedWords, first) || isAssignment(first) || subscript && madeOf(name, "_") {
			s.fail(errUnsupported)
		}
		if strings.HasPrefix(first, "=") { // zsh looks =name up in $PATH
			args[0].Unknown = true
		} else if !s.basic && zshSyntax(args[0]) {
			s.movesDirectory, s.movesHome = true, true
			s.zshRunsText(s.source(node))
		}
	}
	follows, moved, input := s.follows(args), s.movesDirectory, s.input
	var reading *program.Reading
	if !s.knows {
		s.add(args, len(node.Assigns) > 0)
	} else if s.exportsAll(node.Assigns); len(args) > 0 {
		reading = s.record(args, false, s.place)
	}
	if s.input = nil; follows {
		s.movesDirectory = moved
	}
	for _, assign := range node.Assigns {
		s.assignment(assign)
	}
	s.expansions(node.Args...)
	if s.surely, s.printed = nil, output(reading, input); follows {
		s.surely = s.destination(args)
		s.here = s.here.or(s.surely)
		s.note(use{File: program.File{Verb: program.List, Path: "."}}, place{here: s.surely, elsewhere: s.elsewhere})
	}
}

// assignment walks what lies within NAME=value.
func (s *script) assignment(node *syntax.Assign) {
	if node.Name != nil && slices.Contains(codeVariables, node.Name.Value) {
		s.runsText(s.source(node))
	}
	if node.Name != nil && s.sets(s.source(node)) {
		s.mayRunCode(s.source(node))
	}
	s.arithmetic(node, node.Index)
	s.expansions(node.Value)
	if node.Array != nil {
		for _, element := range node.Array.Elems {
			s.arithmetic(element, element.Index)
			s.expansions(element.Value)
		}
	}
}

func (s *script) declaration(node *syntax.DeclClause) {
	args := []argument{known(node.Variant.Value)}
	for _, assign := range node.Args {
		switch {
		case assign.Index != nil || assign.Array != nil:
			args = append(args, unknown(s.source(assign)))
		case assign.Name == nil:
			args = append(args, s.argument(assign.Value))
		default:
			name := assign.Name.Value
			if assign.Append {
				name += "+"
			}
			if !assign.Naked {
				name += "="
			}
			parts := []syntax.WordPart{&syntax.Lit{Value: name}}
			if assign.Value != nil {
				parts = append(parts, assign.Value.Parts...)
			}
			arg := s.unquote(parts, s.source(assign))
			arg.named = true
			args = append(args, arg)
		}
	}
	unnamed := func(assign *syntax.Assign) bool { return assign.Name == nil || assign.Name.Value == "" }
	if s.knows && node.Variant.Value == "export" && len(node.Args) > 0 && !slices.ContainsFunc(node.Args, unnamed) {
		s.exportsAll(node.Args)
	} else {
		s.add(args, false)
	}
	for _, assign := range node.Args {
		s.assignment(assign)
	}
}

func (s *script) let(node *syntax.LetClause) {
	if strings.ContainsAny(s.source(node), "<>&|;#\n") { // arithmetic to the parser, but not to bash
		s.fail(errUnsupported)
	}
	args := []argument{known("let")}
	for _, expr := range node.Exprs {
		args = append(args, unknown(s.source(expr)))
	}
	s.add(args, false)
	for _, expr := range node.Exprs {
		s.constant(expr)
	}
}

// add records a simple command of this script.
func (s *script) add(args []argument, assigns bool) { s.record(args, assigns, s.place) }

// record records a simple command, and what it runs behind wrappers. It returns what the table says of it.
func (s *script) record(args []argument, assigns bool, at place) *program.Reading {
	if s.printsVariables(args) || !s.spend(0) {
		return nil
	}
	s.movesHome = s.movesHome || assigns
	index := len(s.commands)
	s.commands = append(s.commands, s.newCommand(args, assigns, at))
	if len(args) == 0 {
		return nil
	}
	u := unwrapper{script: s, reading: s.interpret(args)}
	u.inspect(args, at)
	c := &s.commands[index]
	c.wrapped, c.hidden, c.startsShell, c.scripts = u.found, u.hidden, u.startsShell, u.scripts
	if c.repeats = at.repeats || u.runsAgain; u.reading != nil {
		u.know(index, args, at)
	}
	return u.reading
}

func (s *script) newCommand(args []argument, assigns bool, at place) Command {
	c := Command{Words: wordsOf(args), Assigns: assigns, Text: textOf(args), repeats: at.repeats}
	for i, arg := range args {
		if !s.basic && arg.dollarQuoted && isPrintable(arg.Text) { // dash keeps the $ of $'a'
			c.Words[i].Unknown = true
		}
	}
	if assigns || len(args) == 0 || slices.Contains(strings.Split(args[0].Text, "/"), "..") {
		return c
	}
	for i, arg := range args {
		if c.Words[i].Unknown || arg.falseHome() {
			break
		}
		c.exact++
	}
	return c
}

// assigns records syntax that sets a variable, or defines a function, for later commands.
func (s *script) assigns(name string) {
	if s.knows && name != "" {
		s.exports(name, unknown("$_"), s.place)
	} else {
		s.add(nil, true)
	}
	if s.sets(name) {
		s.mayRunCode("$" + name)
	}
	if slices.Contains(codeVariables, name) {
		s.runsText("$" + name)
	}
}

// runsText records syntax that may run any command.
func (s *script) runsText(source string) { s.add([]argument{unknown(source)}, false) }
