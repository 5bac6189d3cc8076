package console

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/service"
)

// FuzzFragment holds that whatever a link carries, no direction change reaches a page.
func FuzzFragment(f *testing.F) {
	const odd = "a\u202eb"
	packed, err := proto.Marshal(&writv1.Preview{
		MandateId: odd, Caller: odd, Effects: &writv1.Effects{Summary: odd, Items: []string{odd}, State: odd},
		UserJson: strings.ReplaceAll(`{"iss":"@","sub":"@","@":["@"]}`, "@", odd),
		ActionJson: strings.ReplaceAll(`{"schema_version":"0.1-draft","requested_by":{"agent":"@"},"justification":"@",
			"operation":{"kind":"file","verb":"read","target":"/x","parameters":{"@":["@"]}}}`, "@", odd),
	})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(packed)
	f.Fuzz(func(t *testing.T, packed []byte) {
		q, err := body{Fragment: base64.RawURLEncoding.EncodeToString(packed)}.question()
		if err != nil {
			return
		}
		r := &writv1.Request{Preview: q.GetPreview(), Clause: odd, ClauseNote: odd, ReportDetail: odd, Answers: []*writv1.Answer{{Approver: odd, Comment: odd}}}
		r.State, r.Needs = writv1.State_STATE_PENDING, []*writv1.Need{{Quorum: 2, Group: odd, Approvers: []string{odd}}}
		r.SettledBy = odd
		who := approval.Approver{Name: "ana"}
		if shown, err := json.Marshal([]any{rowOf(who, r), detailOf(who, r, service.Standing{}, nil)}); err != nil || strings.Contains(string(shown), "\u202e") {
			t.Errorf("got %+q, %v", shown, err)
		}
	})
}

func TestOriginIsWrittenAsBrowsersWriteIt(t *testing.T) {
	for public, want := range map[string]string{
		"": "", "https://Writ.Example:443": "https://writ.example", "http://localhost:8080": "http://localhost:8080", "https://a.example:80": "https://a.example:80",
	} {
		if u, err := url.Parse(public); err != nil || originOf(u) != want {
			t.Errorf("%q: got %q, %v", public, originOf(u), err)
		}
	}
}
