package audit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/writ/writ/internal/audit"
)

func finds(q audit.Query, leaves ...audit.Leaf) bool {
	var terms []audit.Term
	for _, l := range leaves {
		terms = append(terms, l.Terms()...)
	}
	return slices.Contains(audit.Keys(terms), audit.Key(q.Terms()))
}

func TestAVerbIsFoundByItsWords(t *testing.T) {
	for _, c := range []struct{ typed, found, missed string }{
		{"delete", "delete Delete DELETE dElEtE delete_user bulk-delete s3:DeleteBucket users.delete HTTPDelete", "undelete deleted"},
		{" Delete ", "delete_user", "read"},
		{"delete_user", "delete_user deleteUser DeleteUser deleteuser admin_delete_user", "delete delete_users user_delete"},
		{"delete user", "delete_user", "delete_old_user"},
		{"LÖSCHEN", "konto_löschen lo\u0308schen", "loschen"},
		{"a_b_c_d_e_f_g_h", "a_b_c_d_e_f_g_h", "a_b_c_d_e_f_g"},
		{"*", "*", "read ?"},
	} {
		for verbs, want := range map[string]bool{c.found: true, c.missed: false} {
			for verb := range strings.FieldsSeq(verbs) {
				if finds(audit.Query{Verb: c.typed}, audit.Leaf{Event: audit.Requested, Verb: verb}) != want {
					t.Errorf("%q finds %q: want %v", c.typed, verb, want)
				}
			}
		}
	}
}

func TestAnApproverIsFoundByAnyFormOfTheirName(t *testing.T) {
	answer := audit.Leaf{Event: audit.Approved, Actor: "staff:ana@example.com#3f9a"}
	for typed, want := range map[string]bool{
		"Ana@example.com": true, "staff:ana@example.com": true, answer.Actor: true, "staff:married@example.com#3f9a": true,
		"ana": false, "staff:ana@example.com#0000": false,
	} {
		if finds(audit.Query{Approver: typed}, answer) != want {
			t.Errorf("%q: want %v", typed, want)
		}
	}
}

// A store's index holds these numbers, so a change to them loses all that it has indexed.
func TestTermsAreAStoredFormat(t *testing.T) {
	q := audit.Query{Agent: "A", Caller: "C", Approver: "P", Verb: "deleteUser", MandateID: "M"}
	if got := audit.Key(q.Terms()); got != -2404640070996264078 {
		t.Errorf("the key is %d", got)
	}
}

func FuzzWhatIsLoggedIsFoundAsItWasWritten(f *testing.F) {
	f.Add("billing", "s3:DeleteBucket")
	f.Add(strings.Repeat("é", 100), strings.Repeat("aB_", 100))
	f.Fuzz(func(t *testing.T, agent, verb string) {
		agent, verb = strings.ToValidUTF8(agent, "?"), strings.ToValidUTF8(verb, "?")
		leaf, err := audit.ReadLeaf([]byte(audit.Event{What: audit.Requested, Agent: agent, Verb: verb}.Entry(0).Leaf))
		if err != nil || !finds(audit.Query{Agent: agent, Verb: verb}, leaf) {
			t.Errorf("%q and %q were not found: %v", agent, verb, err)
		}
	})
}
