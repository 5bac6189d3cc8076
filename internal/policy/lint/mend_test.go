package lint_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/policy/mandate"
	"github.com/writ/writ/internal/wire"
)

type object = map[string]any

// rule is a clause with one condition besides its kind. A restriction stands above a broad permit, unless it is alone.
type rule struct {
	version, effect, kind, field string
	values                       []string
}

// rules returns a condition under each effect, in each version that has its field.
func rules(kind, field, text string) (all []rule) {
	for _, effect := range []string{"deny", "escalate", "escalate alone", "permit"} {
		all = append(all, rule{"writ-1", effect, kind, field, []string{text}})
		if slices.Contains([]string{"verb", "counterparty", "target_prefix", "currency"}, field) {
			all = append(all, rule{"0.2-draft", effect, kind, field, []string{text}})
		}
	}
	return all
}

func marshal(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// valueLine is where the condition stands in YAML and in JSON.
const valueLine = 3

// forms compiles a rule from YAML, from JSON and from a Struct.
func (r rule) forms(t *testing.T) [3]*policy.Policy {
	t.Helper()
	condition := object{r.field: r.values}
	switch r.field {
	case "":
		condition = object{}
	case "when":
		condition[r.field] = r.values[0]
	case "currency":
		condition = object{"max_amount": object{"value": "9", "currency": r.values[0]}}
	}
	condition["kind"] = []string{r.kind}
	head := fmt.Sprintf(`{"schema_version": %q, "mandate_id": "m", "purpose": "p", "default": "deny",`, r.version)
	effect, alone := strings.CutSuffix(r.effect, " alone")
	below := ""
	if effect != "permit" && !alone && r.field != "" {
		broad := object{"kind": condition["kind"]}
		// The permit needs what the restriction does, or an action could skip that.
		switch r.field {
		case "counterparty":
			broad[r.field] = []string{"acme", "Acme Corp", "ana@evil.example", "other"}
		case "currency":
			broad["max_amount"] = object{"value": "99", "currency": "USD"}
		}
		below = "," + marshal(object{"id": "rest", "effect": "permit", "match": broad})
	}
	clauses := fmt.Sprintf(` "clauses": [{"id": "c", "effect": %q, "match":`+"\n %s}%s]}",
		effect, marshal(condition), below)
	var message structpb.Struct
	if err := message.UnmarshalJSON([]byte(head + clauses)); err != nil {
		t.Fatal(err)
	}
	doc, _ := wire.Struct(&message)
	return [...]*policy.Policy{
		policy.Compile([]byte("---\n" + head + clauses)),
		policy.Compile([]byte(head + "\n" + clauses)),
		policy.CompileValue(doc),
	}
}

// faults returns the problems for which validate --strict fails.
func faults(p *policy.Policy) []mandate.Problem {
	return slices.DeleteFunc(p.Report(time.Time{}).Problems, func(p mandate.Problem) bool {
		return policy.IsAdvice(p.Code) || p.Code == "unreachable" && p.Path == "clauses[1]"
	})
}

// asking returns an action that has the given text where a field looks for it.
func asking(kind, field, text string) *action.Action {
	operation, by := object{"kind": kind, "verb": "get", "target": "x"}, object{"agent": "a"}
	switch field {
	case "verb", "counterparty":
		operation[field] = text
	case "agent":
		by[field] = text
	case "currency":
		operation["amount"] = object{"value": "1", field: text}
	case "when":
		operation["parameters"] = object{"a": text}
	default:
		operation["target"] = text
	}
	doc, _ := document.Parse([]byte(marshal(object{
		"schema_version": "0.1-draft", "requested_by": by, "operation": operation, "justification": "j",
		"workspace": object{"checkout": "/srv/app", "home": "/home/ana"},
	})))
	return action.Read(doc)
}

func meets(p *policy.Policy, a *action.Action) bool {
	_, deciders := p.Deciders(a, time.Time{})
	return len(deciders) > 0 && deciders[0].ID == "c"
}

const quoted = `"(?:\\.|[^"\\])*"`

var (
	mendWrite = regexp.MustCompile(`: write (` + quoted + `)`)
	mendList  = regexp.MustCompile("(?:use `(\\w+): |as in )(\\[(?:" + quoted + `(?:, )?)+\])`)
	whenText  = regexp.MustCompile(`^the string (` + quoted + `)`)
)

// mend does what a message says, and reports false if it gives no text to copy.
func (r rule) mend(message string) (rule, bool) {
	var values []string
	field := r.field
	if found := mendList.FindStringSubmatch(message); found != nil {
		if _ = json.Unmarshal([]byte(found[2]), &values); found[1] != "" {
			field = found[1]
		}
	} else if found := mendWrite.FindStringSubmatch(message); found != nil {
		_ = json.Unmarshal([]byte("["+found[1]+"]"), &values)
	} else if strings.Contains(message, "leave the field out") {
		field, values = "", []string{}
	}
	if found := whenText.FindStringSubmatch(message); found != nil && values != nil {
		var old string
		_ = json.Unmarshal([]byte(found[1]), &old)
		values = []string{strings.Replace(r.values[0], old, strings.Join(values, "', '"), 1)}
	}
	if strings.Contains(message, "`schema_version: writ-1`") {
		r.version = "writ-1"
	}
	r.field, r.values = field, values
	return r, values != nil
}

// inWords are the mends that only the author can carry out.
var inWords = regexp.MustCompile(`write out what it stands for|list each (value|name) in full|a clause of its own`)

func TestARuleThatMissesWarnsAndItsMendWorks(t *testing.T) {
	for _, place := range slices.Sorted(maps.Keys(slips)) {
		kind, field, _ := strings.Cut(place, " ")
		for meant, spellings := range slips[place] {
			for _, written := range spellings {
				for _, r := range rules(kind, field, written) {
					if complaint := r.follow(t, asking(kind, field, meant)); complaint != "" {
						t.Errorf("%s %s %s %+q: %s", r.version, r.effect, place, written, complaint)
						break
					}
				}
			}
		}
	}
}

// follow mends a rule until it has no warning, and says what went wrong on the way.
func (r rule) follow(t *testing.T, meant *action.Action) string {
	for round := range 4 {
		forms := r.forms(t)
		found, met := faults(forms[0]), meets(forms[0], meant)
		for form, p := range forms {
			same := func(a, b mandate.Problem) bool {
				return a.Message == b.Message && a.Path == b.Path && (form == 2 || b.Pos.Line == valueLine)
			}
			if !slices.EqualFunc(found, faults(p), same) || meets(p, meant) != met {
				return fmt.Sprintf("form %d gives %+v, and YAML %+v", form, faults(p), found)
			}
		}
		switch {
		case len(found) == 0 && met, round == 0 && !forms[0].Valid():
			return ""
		case len(found) == 0:
			return fmt.Sprintf("%+q misses in silence", r.values)
		case met && round == 0:
			return "it works, and yet: " + found[0].Message
		}
		var copied bool
		if r, copied = r.mend(found[0].Message); !copied {
			if inWords.MatchString(found[0].Message) && found[0].Warning {
				return ""
			}
			return "no mend in: " + found[0].Message
		}
	}
	return fmt.Sprintf("the mends do not end, at %+q", r.values)
}

func TestOrdinaryTextRaisesNothing(t *testing.T) {
	for place, texts := range ordinary {
		kind, field, _ := strings.Cut(place, " ")
		for _, text := range texts {
			for _, r := range rules(kind, field, text) {
				forms := r.forms(t)
				if found := slices.Concat(faults(forms[0]), faults(forms[1]), faults(forms[2])); len(found) > 0 {
					t.Errorf("%s %s %q: %s", r.effect, place, text, found[0].Message)
					break
				}
			}
		}
	}
}

func TestACredentialIsNeverEchoed(t *testing.T) {
	const tail = "k3Jd8Qm2Zx7Lp0Vb5Nw9Rt4Yc6Hf1Gs"
	for _, gap := range []string{"", "\u200b", "\u00ad", "\u00a0"} {
		for _, secret := range []string{
			"ghp_" + gap + "A8e2u" + tail, "https://ana:" + gap + tail + "@h.example",
			"sk–proj-" + gap + "A8e2u" + tail,
			"Bearer\u00a0" + gap + tail, "gh\u0440_A8e2u" + gap + tail,
		} {
			for _, shape := range []string{"%s/", "“%s”/", " %s/", "a, %s/", "$HOME/%s/", "%s/*/"} {
				for _, field := range []string{"verb", "counterparty", "target", "target_prefix", "command", "when"} {
					kind, text := "network", fmt.Sprintf(shape, secret)
					switch field {
					case "when":
						text = "parameters.a == '" + text + "'"
					case "command":
						kind = "process"
					}
					p := rule{"writ-1", "deny", kind, field, []string{text}}.forms(t)[0]
					if report := fmt.Sprint(p.Report(time.Time{})); strings.Contains(report, tail) {
						t.Fatalf("%s %+q: %s", field, text, report)
					}
				}
			}
		}
	}
}
