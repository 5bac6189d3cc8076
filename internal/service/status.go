package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/platform/version"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/wire/reply"
)

// maxStatusProblems is how many of each mandate's problems a status lists.
const maxStatusProblems = 10

// status is a reply that is being put together.
type status struct {
	*writv1.GetServerStatusResponse
	now time.Time
}

func (st status) concern(format string, args ...any) {
	st.Concerns = append(st.Concerns, fmt.Sprintf(format, args...))
}

// GetServerStatus describes this replica from what it holds in memory, so that it answers while the store is down.
func (s *Service) GetServerStatus(
	_ context.Context, who *identity.Principal, _ *writv1.GetServerStatusRequest,
) (*writv1.GetServerStatusResponse, error) {
	if _, err := s.current(who, identity.Auditor); err != nil {
		return nil, err
	}
	st := status{&writv1.GetServerStatusResponse{Version: version.String()}, s.cfg.Now()}
	s.describeStore(st)
	s.describeKeys(st)
	st.describeMandates(s.cfg.Mandates.Status())
	if s.cfg.CertificateExpiry != nil {
		if at := s.cfg.CertificateExpiry(); !at.IsZero() {
			st.CertificateExpiresAt = timestamppb.New(at)
		}
	}
	if s.cfg.Concerns != nil {
		st.Concerns = append(st.Concerns, s.cfg.Concerns()...)
	}
	// A file's name or a driver's error may hold any bytes, and one that is not UTF-8 would fail the whole reply.
	st.Store = validText(st.GetStore())
	for i, concern := range st.GetConcerns() {
		st.Concerns[i] = validText(concern)
	}
	return st.GetServerStatusResponse, nil
}

func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

func (s *Service) describeStore(st status) {
	var fault error
	if st.Store, st.LogId, fault = s.upkeep.Store(); fault != nil {
		st.concern("the store is down: %v", fault)
	}
	for _, f := range s.upkeep.Freezes() {
		st.Freezes = append(st.Freezes, &writv1.Freeze{Scope: f.Scope, Name: f.Name, Since: timestamppb.New(f.Since)})
		st.concern("the %s %q is frozen", f.Scope, f.Name)
	}
}

func (s *Service) describeKeys(st status) {
	keys := s.cfg.Keys.Keys()
	signer := keys.Signing(st.now)
	for _, set := range keys.Sets {
		st.KeyGenerations = append(st.KeyGenerations,
			&writv1.KeyGeneration{Number: int32(set.ID), Kid: set.Operator.ID, Signs: set == signer})
	}
	if fault := s.upkeep.KeyFault(); fault != nil {
		for cause := range strings.SplitSeq(fault.Error(), "\n") {
			st.concern("the keys have a fault: %s", cause)
		}
	}
}

func (st status) describeMandates(loaded catalog.Status) {
	if loaded.Fault != nil {
		st.concern("the mandates folder cannot be read: %v", loaded.Fault)
	}
	for _, name := range loaded.Pending {
		st.concern("the file %q is not in use yet: it is being written or compiled", name)
	}
	for _, id := range slices.Sorted(maps.Keys(loaded.Mandates)) {
		entry := loaded.Mandates[id]
		st.Mandates = append(st.Mandates, mandateStatus(id, entry.Policy, st.now))
		if entry.Kept != "" {
			st.concern("mandate %q runs its last valid version, and not the file %q: %s", id, entry.File, entry.Kept)
		}
		switch report := entry.Policy.Report(st.now); {
		case !report.Valid:
			st.concern("mandate %q is invalid, and answers every action with an error", id)
		case report.Expired:
			st.concern("mandate %q has expired, and denies every action", id)
		case report.Warnings == 1:
			st.concern("mandate %q has a warning", id)
		case report.Warnings > 1:
			st.concern("mandate %q has %d warnings", id, report.Warnings)
		}
	}
}

func mandateStatus(id string, p *policy.Policy, now time.Time) *writv1.MandateStatus {
	m := &writv1.MandateStatus{MandateId: validText(id), MandateDigest: p.Digest(), Valid: p.Valid()}
	if p.Valid() && p.Mandate().NotValidAfter != nil {
		m.ExpiresAt = timestamppb.New(*p.Mandate().NotValidAfter)
	}
	for _, problem := range reply.Validation(p, now).GetProblems() {
		if len(m.GetProblems()) < maxStatusProblems && !policy.IsAdvice(problem.GetCode()) {
			// A witness can be as long as an action, and one reply holds every mandate.
			problem.Message, problem.Witness = validText(problem.GetMessage()), ""
			m.Problems = append(m.Problems, problem)
		}
	}
	return m
}
