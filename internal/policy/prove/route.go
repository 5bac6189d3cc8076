package prove

import (
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/target"
)

// route is the name by which a target meets a pattern: its own, or one of its aliases. A denial of secrets/ is met
// directly by secrets/a, and by /w/secrets/a by way of the checkout /w. The workspace may be anything.
type route uint8

const (
	direct     route = iota
	byCheckout       // the target from the checkout
	byHome           // the target from the workspace's home
	byFullPath       // a target in ~/, with the workspace's home written out
	byURL            // a URL without its query, fragment or ;parameters
	byTool           // a tool as a host names it
)

func (r route) needsWorkspace() bool { return r == byCheckout || r == byHome || r == byFullPath }

const (
	tools = target.Relative + "mcp/"
	marks = "?#;"
)

func isURL(path string) bool { return target.IsURL([]byte(path)) }

// isRooted reports whether a folded path is in the root or on a drive.
func isRooted(path string) bool { return target.IsPlaced(path) && !inHome(path) && !isURL(path) }

func inHome(path string) bool { return strings.HasPrefix(path, target.Home) }

// beforeMarks returns the directory that a URL under a folded path is in, under all of its names.
func beforeMarks(path string) string {
	if at := strings.IndexAny(path, marks); at >= 0 {
		return directory(path[:at])
	}
	return path
}

// toolName returns the alias of a folded path under mcp/, or else "".
func toolName(path string) string {
	var aliases target.Aliases
	if aliases.AddTool([]byte(path)); aliases.Tool == nil {
		return ""
	}
	return string(aliases.Names[0])
}

// widen teaches a pattern what the engine matches beyond a target's own form.
func (pat *pattern) widen(expands bool) {
	if pat.form == command {
		return
	}
	pat.expands = expands
	if pat.form != glob {
		pat.tools = target.ToolNames(pat.written, pat.folded)
		return
	}
	pat.toolGlobs = target.ToolGlobs(pat.written, pat.foldedGlob)
	for _, g := range pat.toolGlobs {
		name := toolName(fromSubject(directory(g.Stem())))
		pat.tools = append(pat.tools, max(name, target.Tools))
	}
	pat.foldedGlob = pat.foldedGlob.Widened()
}

// expansion returns the route, if any, by which a pattern is met literally where its mandate lets permits expand.
func (pat *pattern) expansion() route {
	first, _, _ := strings.Cut(pat.literal, "/")
	switch {
	case !pat.expands || strings.HasPrefix(pat.literal, "/") || strings.Contains(first, ":") || pat.whole && first == "":
		return direct
	case pat.form == exact && (pat.literal == "~" || pat.literal == "."): // An alias has a / after these.
		return direct
	case first == "~":
		return byHome
	}
	return byCheckout
}

// byAliases returns the other ways in which a target may meet the pattern of a direct fact.
func (f fact) byAliases() (facts []fact) {
	add := func(r route, path string) {
		other := f
		other.route, other.path, other.home = r, path, r == byHome
		facts = append(facts, other)
	}
	if f.literally {
		if r := f.expansion(); r == byCheckout && target.IsPlaced(f.path) {
			add(r, "")
		} else if r != direct {
			add(r, f.path)
		}
		return facts
	}
	anywhere := f.folded == ""
	if f.form == command || anywhere && f.whole {
		return nil
	}
	// What follows **/ in a path from the checkout also does so in the whole path.
	if !target.IsPlaced(f.folded) && !strings.HasPrefix(f.written, "**/") {
		add(byCheckout, f.folded)
	}
	if anywhere || inHome(f.folded) {
		add(byHome, f.folded)
	}
	if anywhere || isRooted(f.folded) {
		add(byFullPath, f.folded)
	}
	if anywhere || isURL(f.folded) {
		path := f.folded
		if q := target.ExactQuery(f.written); f.form == exact && q != nil {
			path = q.Path
		}
		add(byURL, path)
	}
	for _, name := range f.tools {
		add(byTool, name)
	}
	return facts
}

// agreeByAlias is agree where the first fact is about an alias.
func (s *comparison) agreeByAlias(alias, other *fact) bool {
	path := other.path
	switch {
	case other.route != direct:
		return aliasesAgree(alias, other)
	case other.form == command:
		start := strings.ToLower(plainStart(other.phrase))
		return !other.literally || start == "" ||
			start[0] == '/' && (alias.route == byCheckout || alias.route == byHome) ||
			alias.route == byTool && strings.Contains(start, "mcp")
	case other.home:
		return alias.route.needsWorkspace()
	case alias.route.needsWorkspace() && other.form == glob && alias.form == glob && !alias.literally &&
		strings.Contains(alias.written, "/") && !strings.HasSuffix(alias.written, "*") && endsApart(alias, other):
		return false
	case path == "" || path == target.Relative:
		return true
	case alias.route == byURL:
		return isURL(path) && s.agreesWithURL(alias, other)
	case alias.route == byTool:
		name := toolName(path)
		return name != "" && nested(name, alias.path, other.form == exact, alias.form == exact) &&
			(other.form != exact || alias.form != glob || s.matchesTool(alias.pattern, name, true))
	case inHome(path):
		return !alias.literally && (other.form != exact || alias.form != exact || endAlike(path, alias.path))
	case alias.route == byFullPath || !isRooted(path):
		return false
	}
	return other.form != exact || s.endMeets(other, alias)
}

// endsApart reports whether two globs end in different names. A path ends alike from wherever it is written.
func endsApart(alias, other *fact) bool {
	ending := func(f *fact) *target.Glob {
		return target.FoldedGlob("**" + strings.TrimPrefix(plainEnding.FindString(f.written), "/"))
	}
	return !strings.ContainsAny(alias.written+other.written, "~%") && ending(alias).Apart(ending(other))
}

func aliasesAgree(a, b *fact) bool {
	switch {
	case !a.route.needsWorkspace() || !b.route.needsWorkspace():
		return a.route == b.route
	case a.route == byFullPath && b.literally || b.route == byFullPath && a.literally:
		return false
	case a.path == "" || b.path == "":
		return true
	case a.route == byCheckout && b.route == byCheckout:
		return nested(a.path, b.path, a.form == exact, b.form == exact)
	}
	return a.form != exact || b.form != exact || endAlike(a.path, b.path)
}

// endAlike reports whether two folded targets may be one path, written from different directories.
func endAlike(a, b string) bool {
	a, b = "/"+below(a), "/"+below(b)
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}

// below returns a folded path without the ~/, ./ or / that it begins with.
func below(path string) string {
	if inHome(path) {
		return path[len(target.Home):]
	}
	return path[strings.IndexByte(path, '/')+1:]
}

// endMeets reports whether a whole target meets a fact about an alias, from some directory above it.
func (s *comparison) endMeets(whole, alias *fact) bool {
	if whole.literally && alias.literally && alias.form != glob {
		slashed := strings.NewReplacer(`\`, "/")
		rest := strings.TrimPrefix(strings.TrimPrefix(alias.literal, "./"), "~/")
		if !strings.Contains(slashed.Replace(whole.literal), slashed.Replace("/"+rest)) {
			return false
		}
	}
	lead := target.Relative
	if alias.route == byHome {
		lead = target.Home
	}
	for i := range len(whole.path) {
		if whole.path[i] != '/' {
			continue
		}
		if name := lead + whole.path[i+1:]; !s.spend(compareCost+len(name)) || alias.path == "" && alias.literally ||
			alias.literally && nested(name, alias.path, true, alias.form == exact) ||
			!alias.literally && s.meetsFolded(alias.pattern, name) {
			return true
		}
	}
	return false
}

func (s *comparison) agreesWithURL(alias, other *fact) bool {
	if other.form == exact && !strings.ContainsAny(other.path, marks) {
		return false
	}
	if other.form == exact && other.literally && (alias.form != glob || target.GlobQuery(alias.written) == nil) {
		var aliases target.Aliases
		_ = aliases.AddURL(other.written, []byte(other.path), false)
		return slices.ContainsFunc(aliases.Names, func(name []byte) bool {
			return string(name) == alias.path || s.meetsFolded(alias.pattern, string(name))
		})
	}
	return nested(beforeMarks(other.path), beforeMarks(alias.path), false, false)
}

// meetsFolded reports whether one folded name of a target may meet a pattern.
func (s *comparison) meetsFolded(pat *pattern, name string) bool {
	if pat.form == glob {
		return s.matches(pat.foldedGlob, target.Subject([]byte(name)), true)
	}
	return nested(name, pat.folded, true, pat.form == exact)
}

func (s *comparison) matchesTool(pat *pattern, name string, unsure bool) bool {
	subject := []byte("mcp/" + strings.TrimPrefix(name, target.Tools))
	return slices.ContainsFunc(pat.toolGlobs, func(g *target.Glob) bool { return s.matches(g, subject, unsure) })
}

// ensuresByAlias reports whether a fact means that a restriction's pattern is met by another name of the target than
// the one that the fact is about.
func (s *comparison) ensuresByAlias(f *fact, pat *pattern) bool {
	// These are where the target itself must be.
	own := [...]string{byFullPath: target.Home, byURL: target.Relative, byTool: tools}[f.route]
	if pat.whole && own != "" && strings.HasPrefix(own, pat.folded) {
		return true
	}
	name := f.path
	if f.route == direct && pat.tools != nil {
		name = toolName(f.path)
	}
	if strings.HasPrefix(name, target.Tools) {
		if pat.form == glob && !pat.whole {
			return f.form == exact && s.matchesTool(pat, name, false)
		}
		return slices.ContainsFunc(pat.tools, func(tool string) bool {
			return pat.whole && strings.HasPrefix(name, tool) || f.form == exact && name == tool
		})
	}
	at := strings.Index(f.path, "/?")
	return f.route == direct && at > 0 && pat.form == exact && isURL(f.path) &&
		!strings.ContainsAny(pat.folded, marks) && f.path[:at+1] == pat.folded
}

// reach is where a clause can be met by an alias, outside its region.
type reach struct {
	// paths are for URLs and tools.
	paths []string
	// A clause that floats can be met under any directory, and so along with any that is rooted.
	floats, rooted bool
}

func reachOf(c *clause, restricts bool) (r reach) {
	if !c.hasPath() {
		return r
	}
	for _, pat := range c.targets[0].patterns {
		path, expands := pat.folded, pat.expansion() != direct
		either := expands || inHome(path) || path == target.Relative
		r.floats = r.floats || either || restricts && !target.IsPlaced(path)
		r.rooted = r.rooted || either || isRooted(path)
		r.paths = append(r.paths, pat.tools...)
		if isURL(path) && strings.ContainsAny(path, marks) {
			r.paths = append(r.paths, beforeMarks(path))
		}
	}
	return r
}
