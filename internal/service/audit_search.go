package service

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/store"
)

const (
	defaultAuditPage, maxAuditPage = 100, 500
	// indexFor is how long a search goes on indexing the log before it asks to be called again.
	indexFor = 2 * time.Second
)

// Search finds requests and charges. It covers every entry that was acknowledged before the call, or fails.
func (s *Service) Search(
	ctx context.Context, who *identity.Principal, req *writv1.SearchRequest,
) (*writv1.SearchResponse, error) {
	r, err := s.auditRange(who, req)
	if err != nil {
		return nil, err
	}
	q := audit.Query{
		Agent: req.GetAgent(), Caller: req.GetCaller(), Approver: req.GetApprover(), Verb: req.GetVerb(),
		MandateID: req.GetMandateId(),
	}
	if len(q.Agent)+len(q.Caller)+len(q.Approver)+len(q.Verb)+len(q.MandateID) > maxTextBytes {
		return nil, fail(codes.InvalidArgument, "the names to search for have more than 4 KiB")
	}
	if err := s.catchUpIndex(ctx); err != nil {
		return nil, err
	}
	view, size := s.cfg.Store.View(ctx), r.Limit
	r.Limit++
	found, err := view.Search(q, r)
	if err != nil {
		return nil, err
	}
	resp := new(writv1.SearchResponse)
	if resp.Rows, err = s.records.Rows(view, found[:min(len(found), size)]); err != nil {
		return nil, err
	}
	if n := len(resp.GetRows()); n < len(found) {
		resp.NextPageToken = strconv.FormatInt(found[n-1].Opened, 10)
	}
	return resp, nil
}

// catchUpIndex has little to do, but for the first minutes after an upgrade: upkeep leaves less than a step.
func (s *Service) catchUpIndex(ctx context.Context) error {
	view, end := s.cfg.Store.View(ctx), s.cfg.Now().Add(indexFor)
	head, err := view.Head()
	for size := head.Tree.Size(); err == nil; {
		var indexed int64
		if indexed, err = view.Indexed(); err != nil || indexed >= size {
			break
		}
		if s.cfg.Now().After(end) {
			return fail(codes.Aborted, "the server has indexed %d of the log's %d entries: search again shortly", indexed, size)
		}
		err = s.cfg.Store.Index(ctx, min(size, indexed+store.IndexStep))
	}
	return err
}

// ListRuleChanges lists the entries for changes to the mandates, the principals, the issuers and the keys.
func (s *Service) ListRuleChanges(
	ctx context.Context, who *identity.Principal, req *writv1.ListRuleChangesRequest,
) (*writv1.ListRuleChangesResponse, error) {
	r, err := s.auditRange(who, req)
	if err != nil {
		return nil, err
	}
	view := s.cfg.Store.View(ctx)
	changes, err := view.RuleChangesIn(r)
	if err != nil {
		return nil, err
	}
	resp := new(writv1.ListRuleChangesResponse)
	for _, c := range changes {
		r.Before, resp.Changes = c.Number, append(resp.Changes, &writv1.RuleChange{
			Index: c.Index, Time: timestamppb.New(c.Time), Change: strings.TrimPrefix(c.Event, "rule_"), Rule: c.Rule,
			Name: c.Name, SettingsJson: string(c.Settings), Reason: c.Reason,
		})
	}
	r.Limit = 1
	more, err := view.RuleChangesIn(r)
	if len(changes) > 0 && len(more) > 0 {
		resp.NextPageToken = strconv.FormatInt(r.Before, 10)
	}
	return resp, err
}

// pageOfHistory is a request for one.
type pageOfHistory interface {
	GetSince() *timestamppb.Timestamp
	GetUntil() *timestamppb.Timestamp
	GetPageSize() int32
	GetPageToken() string
}

// auditRange admits an auditor, and reads which page they ask for.
func (s *Service) auditRange(who *identity.Principal, req pageOfHistory) (r store.Range, err error) {
	if _, err := s.current(who, identity.Auditor); err != nil {
		return r, err
	}
	r.Before, r.Limit = math.MaxInt64, min(cmp.Or(int(req.GetPageSize()), defaultAuditPage), maxAuditPage)
	if r.Limit < 0 {
		return r, fail(codes.InvalidArgument, "page_size is negative")
	}
	if token := req.GetPageToken(); token != "" {
		if r.Before, err = strconv.ParseInt(token, 10, 64); err != nil || r.Before < 0 {
			return r, fail(codes.InvalidArgument, "page_token is not the next_page_token of an earlier page")
		}
	}
	for bound, given := range map[*time.Time]*timestamppb.Timestamp{&r.Since: req.GetSince(), &r.Until: req.GetUntil()} {
		if given == nil {
			continue
		}
		if *bound = given.AsTime(); !given.IsValid() {
			return r, fail(codes.InvalidArgument, "since and until must be times in the years 1 to 9999")
		}
	}
	if req.GetUntil() != nil && !r.Until.After(r.Since) {
		return r, fail(codes.InvalidArgument, "until must be later than since")
	}
	return r, nil
}
