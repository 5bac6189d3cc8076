// Package records reads stored requests, and gives them as they stand now: under today's mandate and
// today's approvers, with whatever text has not been erased. It writes nothing and authorises nobody.
package records

import (
	"crypto/rand"
	"regexp"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire"
)

// cachedTerms is for how many requests the terms under a changed mandate are kept.
const cachedTerms = 20_000

var idPattern = regexp.MustCompile(`^req_[A-Z2-7]{20}$`)

// NewID returns a random id for a request.
func NewID() string { return "req_" + rand.Text()[:20] }

// IsID reports whether the text has the form of a request's id.
func IsID(text string) bool { return idPattern.MatchString(text) }

// Find returns the request with that id, or approval.ErrNoRequest.
func Find(v store.View, id string) (*approval.Request, error) {
	if !IsID(id) {
		return nil, approval.ErrNoRequest
	}
	r, err := v.Request(id)
	if r == nil && err == nil {
		return nil, approval.ErrNoRequest
	}
	return r, err
}

// Reader is safe for concurrent use.
type Reader struct {
	mandates   *catalog.Catalog
	principals *identity.Registry
	now        func() time.Time
	publicURL  string
	// terms holds what a changed mandate demands of the requests that were opened before the change.
	terms *lru.Cache[termsKey, approval.Terms]
	live  atomic.Pointer[liveList]
}

// NewReader returns a Reader. Without a public URL, requests have no links.
func NewReader(
	mandates *catalog.Catalog, principals *identity.Registry, now func() time.Time, publicURL string,
) *Reader {
	terms, _ := lru.New[termsKey, approval.Terms](cachedTerms) // it fails only for a size below 1
	return &Reader{mandates: mandates, principals: principals, now: now, publicURL: publicURL, terms: terms}
}

// URL is the address of a request's page, or empty if there is no public URL.
func (rd *Reader) URL(id string) string {
	if rd.publicURL == "" {
		return ""
	}
	return rd.publicURL + "/approvals/requests/" + id
}

// readContents is View.Contents, or its like for requests that are read together.
type readContents func(indexes []int64) (map[int64]audit.Content, error)

// Present joins a request to its text, as far as that has not been erased.
func (rd *Reader) Present(v store.View, r *approval.Request) (*writv1.Request, error) {
	return rd.present(v.Contents, r)
}

func (rd *Reader) present(read readContents, r *approval.Request) (*writv1.Request, error) {
	contents, err := read(r.Entries())
	if err != nil {
		return nil, err
	}
	alreadyRead := func([]int64) (map[int64]audit.Content, error) { return contents, nil }
	state, needs, err := rd.state(alreadyRead, r, rd.now())
	if err != nil {
		return nil, err
	}
	out := &writv1.Request{
		Id: r.ID, State: state, Needs: Needs(needs), CreatedAt: timestamppb.New(r.Created),
		Clause: r.Clause, ClauseNote: r.ClauseNote, Released: r.Released, Repeats: r.Repeats, SettledBy: r.SettledBy,
		Preview: &writv1.Preview{
			MandateId: r.MandateID, Caller: r.Caller, ConfirmToken: r.Token, ExpiresAt: timestamppb.New(r.Expires),
			ActionJson: contents[r.Entry].ActionJSON, Effects: wire.EffectsProto(contents[r.Entry].Effects),
			UserJson: contents[r.Entry].UserJSON,
		},
	}
	if r.Reported() {
		out.ReportDetail = contents[r.ReportEntry].Text
	}
	out.Url = rd.URL(r.ID)
	out.Answers = Answers(r.Answers, contents)
	return out, nil
}

// Answers joins answers to their comments.
func Answers(answers []approval.Answer, contents map[int64]audit.Content) []*writv1.Answer {
	var out []*writv1.Answer
	for _, a := range answers {
		out = append(out, &writv1.Answer{
			Approver: a.Approver, Approved: a.Approved, Comment: contents[a.Entry].Text,
			AnsweredAt: timestamppb.New(a.At),
		})
	}
	return out
}

// Needs gives needs their form on the wire.
func Needs(needs approval.Needs) []*writv1.Need {
	var out []*writv1.Need
	for _, n := range needs {
		out = append(out, &writv1.Need{
			Quorum: int32(n.Quorum), Group: n.Group, ExcludeRequester: n.ExcludeRequester, Approvers: n.Approvers,
			OnlyRequester: n.OnlyRequester,
		})
	}
	return out
}
