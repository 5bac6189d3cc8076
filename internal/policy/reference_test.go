package policy_test

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/idna"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
)

// This file is the manual's rules, done the slow and obvious way. It shares no matching code with
// the index, the analysis or package target.

var (
	urlForm    = regexp.MustCompile(`(?s)^([a-zA-Z][a-zA-Z0-9+.-]*)://([^/?#]*)([^?#]*)(.*)$`)
	hostForm   = regexp.MustCompile(`(?s)^(?:.*@)?(.*?)(?::(\d*))?$`)
	webStart   = regexp.MustCompile(`(?i)^\s*(https?|wss?):`)
	escapeForm = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
	control    = regexp.MustCompile(`\p{Cc}`)
	homeForm   = regexp.MustCompile(`^(/root/|/home/[^/]+/|/users/[^/]+/|[a-z]:/users/[^/]+/)`)
	pathParams = regexp.MustCompile(`;[^/]*`)
	placed     = regexp.MustCompile(`^(~|[^/]*:)/`)
	rewritten  = regexp.MustCompile(`[^a-z0-9/*?]`)
	webPorts   = map[string]int{"http": 80, "ws": 80, "https": 443, "wss": 443}
)

func unescapeAll(text string) (decoded string, layers int) {
	for ; escapeForm.MatchString(text); layers++ {
		text = escapeForm.ReplaceAllStringFunc(text, func(escape string) string {
			n, _ := strconv.ParseUint(escape[1:], 16, 8)
			return string([]byte{byte(n)})
		})
	}
	return text, layers
}

type folding struct {
	text, home string
	unsafe     bool
}

var foldings sync.Map

func fold(text string) folding {
	known, found := foldings.Load(text)
	if !found {
		known = foldAfresh(text)
		foldings.Store(text, known)
	}
	return known.(folding)
}

func foldAfresh(text string) (f folding) {
	web := webStart.MatchString(text)
	f.unsafe = web && (strings.TrimSpace(text) != text || !urlForm.MatchString(text))
	if url := urlForm.FindStringSubmatch(text); url != nil {
		authority := hostForm.FindStringSubmatch(url[2])
		host, _ := unescapeAll(authority[1])
		host, _ = idna.Lookup.ToASCII(host)
		host = strings.TrimSuffix(host, ".")
		f.unsafe = f.unsafe || strings.Contains(url[2], `\`) || web && host == ""
		if port, err := strconv.Atoi(authority[2]); err == nil && port != webPorts[strings.ToLower(url[1])] {
			host += ":" + strconv.Itoa(port)
		}
		text = url[1] + "://" + host + url[3] + "/" + url[4]
	}
	text, layers := unescapeAll(text)
	text = strings.ReplaceAll(norm.NFC.String(cases.Fold().String(text)), `\`, "/")
	if strings.HasPrefix(text, "/") {
		f.text = "/"
	}
	for segment := range strings.SplitSeq(text, "/") {
		f.unsafe = f.unsafe || segment == ".." || layers > 8
		if segment != "" && segment != "." {
			f.text += segment + "/"
		}
	}
	if homeForm.MatchString(f.text) {
		f.home = homeForm.ReplaceAllString(f.text, "~/")
	}
	return f
}

// foldedNames returns what a restriction is compared with: the names of a target that "./" is above if they are
// relative, and its names from a home.
func foldedNames(a *action.Action) (names, homes []string) {
	t := fold(a.Target)
	names = []string{t.text}
	if url := urlForm.FindStringSubmatch(a.Target); url != nil {
		start := url[1] + "://" + url[2]
		names = append(names, fold(start+url[3]).text, fold(start+pathParams.ReplaceAllString(url[3], "")).text)
	}
	if rest, found := strings.CutPrefix(t.text, "~/"); a.Home != "" && found {
		t = fold(a.Home + "/" + rest)
		names = append(names, t.text)
	} else if rest, found := strings.CutPrefix(t.text, fold(a.Home).text); a.Home != "" && found {
		homes = append(homes, "~/"+rest)
	}
	if rest, found := strings.CutPrefix(t.text, fold(a.Checkout).text); a.Checkout != "" && found {
		names = append(names, placed.ReplaceAllString(rest, "X/"))
	}
	if t.home != "" {
		homes = append(homes, t.home)
	}
	return names, homes
}

// asHost rewrites a folded text under mcp/ as a host may, and leaves any other as it is.
func asHost(text string) string {
	if !strings.HasPrefix(text, "mcp/") {
		return text
	}
	return rewritten.ReplaceAllString(text, "_")
}

func underFolded(a *action.Action, prefix string) bool {
	names, homes := foldedNames(a)
	p := fold(prefix).text
	if p == "" { // "./" is above every relative target
		return slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, "/") })
	}
	return slices.ContainsFunc(append(names, homes...), func(name string) bool { return strings.HasPrefix(name, p) }) ||
		strings.HasPrefix(asHost(names[0]), asHost(p))
}

func underLiterally(a *action.Action, prefix string) bool {
	return strings.HasPrefix(norm.NFC.String(a.Target), norm.NFC.String(prefix))
}

func rational(d action.Decimal) *big.Rat {
	r, _ := new(big.Rat).SetString(d.String())
	return r
}

func matches(m *mandate.Match, a *action.Action, folded bool) bool {
	sameVerb, same, under := strings.EqualFold, func(x, y string) bool { return x == y }, underLiterally
	if folded {
		same = func(x, y string) bool { return strings.EqualFold(strings.TrimSpace(x), strings.TrimSpace(y)) }
		sameVerb, under = same, underFolded
	}
	meets := func(list []string, value string, test func(value, entry string) bool) bool {
		return list == nil || slices.ContainsFunc(list, func(entry string) bool { return test(value, entry) })
	}
	return m.Kinds.Has(a.Kind) && meets(m.Verbs, a.Verb, sameVerb) && meets(m.Counterparties, a.Counterparty, same) &&
		meets(m.TargetPrefixes, "", func(_, prefix string) bool { return under(a, prefix) }) &&
		(m.MaxAmount == nil || a.Amount != nil && same(a.Amount.Currency, m.MaxAmount.Currency) &&
			rational(a.Amount.Value).Cmp(rational(m.MaxAmount.Value)) <= 0)
}

// reference returns the outcome, the code, and the number of the deciding clause or else -1.
func reference(m *mandate.Mandate, a *action.Action) (outcome, code string, clause int) {
	if fold(a.Target).unsafe || a.Kind != action.Process && control.MatchString(a.Target) {
		return "deny", "unsafe_target", -1
	}
	clause = slices.IndexFunc(m.Clauses, func(c mandate.Clause) bool { return matches(&c.Match, a, false) })
	effect, end := m.Default, len(m.Clauses)
	if clause >= 0 {
		effect, end = m.Clauses[clause].Effect, clause
	}
	for i := end - 1; i >= 0; i-- {
		if c := &m.Clauses[i]; c.Effect != mandate.Permit && c.Effect <= effect && matches(&c.Match, a, true) {
			effect, clause = c.Effect, i
		}
	}
	switch {
	case clause < 0:
		return effect.String(), "default", -1
	case effect == mandate.Permit && m.RequiresHuman.Has(a.Kind):
		return "escalate", "requires_human", clause
	}
	return effect.String(), "clause", clause
}
