package prove

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/policy/target"
)

// site is a target to try, and its action's workspace.
type site struct{ target, checkout, home string }

const (
	// maxSites is the most sites that are tried for a place with an alias, and maxSplits the most directories of one.
	maxSites  = 48
	maxSplits = 12
	// elsewhere is a home that is in no checkout.
	elsewhere = "/home/" + fresh
)

// sites returns targets and workspaces that may be in a place and escape the blockers. They are only guesses.
func (s *comparison) sites(at *place, blockers []blocker) (sites []site) {
	own, aliases := *at, []fact(nil)
	own.facts = nil
	for _, f := range at.facts {
		if f.route == direct {
			own.facts = append(own.facts, f)
		} else {
			aliases = append(aliases, f)
		}
	}
	if aliases == nil {
		for _, text := range s.trialTargets(at, s.paths(at, blockers)) {
			sites = append(sites, site{target: text})
		}
		return sites
	}
	texts := s.paths(&own, blockers)
	if at.begin != nil {
		line := strings.Join(at.begin, " ")
		texts = append(texts, line, line+" "+fresh)
	}
	if aliases[0].route.needsWorkspace() {
		sites = s.inWorkspaces(at, texts, aliases)
		// A permit for **/*.md meets C:\w\a.md only once it expands.
		for _, where := range sites[:min(len(sites), 4)] {
			sites = append(sites, site{onWindows(where.target), onWindows(where.checkout), onWindows(where.home)})
		}
	} else {
		for _, text := range slices.Concat(texts, s.renamed(own, aliases, blockers)) {
			sites = append(sites, site{target: text})
		}
	}
	var spelled []site
	for _, where := range sites {
		for _, where.target = range s.trialTargets(at, []string{where.target}) {
			spelled = append(spelled, where)
		}
	}
	return spelled
}

func onWindows(path string) string {
	if !strings.HasPrefix(path, "/") {
		return path
	}
	return "C:" + strings.ReplaceAll(path, "/", `\`)
}

// examples returns some texts that meet a fact's pattern as it is written.
func (f *fact) examples() []string {
	switch f.form {
	case prefix:
		return []string{f.written + "example", f.written}
	case glob:
		return instances(f.written)
	}
	return []string{f.written}
}

// renamed proposes URLs with something added, or tools in other spellings.
func (s *comparison) renamed(at place, aliases []fact, blockers []blocker) (texts []string) {
	var bases []string
	endings, own := []string{fresh}, at.facts
	for _, f := range own {
		if f.form == glob {
			endings = append(endings, instances(f.written[len(directory(f.written)):])[0])
		}
	}
	for _, f := range aliases {
		for _, text := range f.examples() {
			bases = append(bases, text, map[route]string{byURL: "https://", byTool: "mcp/"}[f.route]+fresh+"/"+text)
		}
		// A tool is spelled as the other facts have it, as far as they go.
		start := tools
		for _, other := range own {
			if name := toolName(other.path); name != "" && strings.HasPrefix(f.path, name) {
				start = max(start, other.path)
			}
		}
		if rest, found := strings.CutPrefix(f.path, toolName(start)); found {
			f.path = start + rest
		}
		at.facts = append(slices.Clip(at.facts), f)
	}
	for _, text := range append(bases, s.paths(&at, blockers)...) {
		if aliases[0].route == byTool {
			texts = append(texts, text)
			for _, change := range [][2]string{{"-", "_"}, {".", "_"}, {"_", "-"}, {"_", "+"}, {"-", "+"}} {
				texts = append(texts, strings.ReplaceAll(text, change[0], change[1]))
			}
			continue
		}
		for _, ending := range endings {
			texts = append(texts, text+"?"+ending, text+"&"+ending, text+"#"+ending, text+";"+ending)
		}
		if at := strings.LastIndexByte(text, '/'); at > 0 {
			texts = append(texts, text[:at]+";"+fresh+text[at:])
		}
	}
	return texts
}

// inWorkspaces proposes paths that go on from some texts to meet the facts about aliases, and the workspaces in which
// they do. For a permit of /w/ and a denial of secrets/, that is /w/example/secrets/example in the checkout /w/example.
func (s *comparison) inWorkspaces(at *place, texts []string, aliases []fact) (sites []site) {
	roots, tails := []string{"/" + fresh}, []string{""}
	for _, f := range aliases {
		shorter := tails
		for _, text := range f.examples() {
			if f.route == byFullPath {
				roots = append(roots, text, "/"+fresh+"/"+text)
				continue
			}
			text = "/" + strings.TrimPrefix(strings.TrimPrefix(text+"/", "./"), "~/")
			for _, tail := range shorter {
				text := strings.TrimSuffix(text, "/")
				tails = append(tails, tail+text, text+tail)
			}
		}
	}
	seen := map[site]bool{}
	needsCheckout := slices.ContainsFunc(aliases, func(f fact) bool { return f.route == byCheckout })
	try := func(path string, fromHome bool) {
		directories := append(splits(path), "")
		for _, home := range append(directories, elsewhere) {
			for _, checkout := range directories {
				where := site{path, checkout, home}
				rest, found := strings.CutPrefix(path+"/", strings.TrimSuffix(home, "/")+"/")
				if fromHome && found && home != "" {
					where.target = "~/" + strings.TrimSuffix(rest, "/")
				} else if fromHome {
					break
				}
				needless := checkout != "" && !needsCheckout
				if !needless && !seen[where] && len(sites) < maxSites && s.spend(goalCost/4) && s.isIn(at, where) {
					sites = append(sites, where)
					seen[where] = true
					break
				}
			}
		}
	}
	for _, text := range slices.Concat(texts, []string{"/" + fresh, "~/" + fresh, "C:/" + fresh}, roots[1:]) {
		for _, tail := range tails {
			if s.spent() || len(sites) >= maxSites {
				return sites
			}
			rest, fromHome := strings.CutPrefix(text+"/", "~/")
			if !fromHome {
				try(text+tail, false)
				try(text+tail, len(roots) > 1)
				continue
			}
			for _, root := range roots {
				rest := strings.TrimSuffix("/"+rest, "/")
				try(root+rest+tail, true)
				try(root+tail+rest, true)
			}
		}
	}
	return sites
}

// splits returns the directories that a path is at or under, from the deepest, if it is absolute.
func splits(path string) (directories []string) {
	if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path[min(1, len(path)):], ":/") {
		return nil
	}
	for end := len(path); end >= 0 && len(directories) < maxSplits; end = strings.LastIndexByte(path[:end], '/') {
		if name := cmp.Or(path[:end], "/"); strings.HasSuffix(name, ":") {
			directories = append(directories, name+"/")
		} else {
			directories = append(directories, name)
		}
	}
	return directories
}

// isIn reports whether a site meets the patterns of a place, other than commands. It saves asking the engines.
func (s *comparison) isIn(at *place, where site) bool {
	var workspace target.Workspace
	var literal, folded target.Aliases
	path := foldTarget(where.target)
	if workspace.Set(where.checkout, where.home) != nil {
		return false
	}
	literal.AddLiteral([]byte(where.target), &workspace)
	folded.AddFolded([]byte(path), &workspace)
	return !slices.ContainsFunc(at.facts, func(f fact) bool {
		names := folded.Names
		switch {
		case f.form == command:
			return false
		case f.route == direct && f.literally:
			names = [][]byte{[]byte(where.target)}
		case f.route == direct:
			names = [][]byte{[]byte(path), []byte(homeForm(path))}
		case f.literally:
			names = literal.Names
		}
		return !slices.ContainsFunc(names, func(name []byte) bool {
			switch {
			case !f.literally:
				return s.meetsFolded(f.pattern, string(name))
			case f.form == glob:
				return s.matches(f.literalGlob, name, true)
			}
			return nested(string(name), f.literal, true, f.form == exact)
		})
	})
}
