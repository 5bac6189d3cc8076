package server_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/policy"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/test/conformance"
	"github.com/writ/writ/internal/wire"
)

// question is a mandate, as one of an id, a document and text, and an action, as a document or text.
type question struct {
	id                      string
	mandate, action         json.RawMessage
	mandateText, actionText string
}

// A transport answers in the plain form, or gives nil for a question that it cannot carry.
type transport struct {
	check    func(*rig, question) *wire.PlainDecision
	validate func(*rig, question) *wire.PlainValidation
}

var transports = map[string]transport{
	"grpc": {grpcCheck, grpcValidate},
	"connect": {
		func(r *rig, q question) *wire.PlainDecision { return grpcCheck(r.overHTTP(), q) },
		func(r *rig, q question) *wire.PlainValidation { return grpcValidate(r.overHTTP(), q) },
	},
	"http": {viaHTTP[wire.PlainDecision]("/v1/check"), viaHTTP[wire.PlainValidation]("/v1/validate")},
	"mcp":  {viaMCP[wire.PlainDecision]("check_action"), viaMCP[wire.PlainValidation]("validate_mandate")},
}

// overHTTP returns a rig that reaches the same server in Connect's JSON.
func (r rig) overHTTP() *rig {
	r.codec = &connectJSON
	r.useStubs()
	return &r
}

func asStruct(doc json.RawMessage) (*structpb.Struct, bool) {
	if doc == nil {
		return nil, true
	}
	s := &structpb.Struct{}
	return s, protojson.Unmarshal(doc, s) == nil
}

func grpcCheck(r *rig, q question) *wire.PlainDecision {
	doc, ok := asStruct(q.mandate)
	req := &writv1.CheckRequest{MandateId: q.id, Mandate: doc, MandateText: q.mandateText, ActionJson: q.actionText}
	if q.action != nil {
		req.Action = &writv1.Action{}
		ok = ok && protojson.Unmarshal(q.action, req.Action) == nil
	}
	if !ok {
		return nil
	}
	return new(wire.DecisionJSON(must(r.Check(r.caller, req)).GetDecision()))
}

func grpcValidate(r *rig, q question) *wire.PlainValidation {
	doc, ok := asStruct(q.mandate)
	if !ok {
		return nil
	}
	return new(wire.ValidationJSON(must(r.Validate(r.caller, &writv1.ValidateRequest{Mandate: doc, MandateText: q.mandateText}))))
}

func conformanceRig(t *testing.T) (*rig, conformance.Cases) {
	cases := conformance.Load()
	r := newRig(t, slices.Collect(maps.Keys(cases.Mandates))...)
	for id, text := range cases.Mandates {
		r.write(id+".json", string(text))
	}
	return r.start(), cases
}

func (r *rig) publicKey(scope string) ed25519.PublicKey {
	keys := must(r.GetKeys(r.t.Context(), &writv1.GetKeysRequest{})).GetKeys()
	i := slices.IndexFunc(keys, func(k *writv1.Key) bool { return k.GetScope() == scope })
	return must(base64.RawURLEncoding.DecodeString(keys[i].GetX()))
}

func TestConformanceDecisions(t *testing.T) {
	r, cases := conformanceRig(t)
	operator, inline := r.publicKey("operator"), r.publicKey("inline")
	for name, via := range transports {
		for _, c := range cases.Decisions {
			t.Run(name+"/"+c.Name, func(t *testing.T) {
				mandate, text := cases.Mandates[c.Mandate], string(c.Action)+c.ActionJSON
				digest, mandateDigest := action.Parse([]byte(text)).Digest, policy.Compile(mandate).Digest()
				var questions []question
				for _, q := range []question{{id: c.Mandate}, {mandate: mandate}, {mandateText: string(mandate)}} {
					asText, asDocument := q, q
					asText.actionText, asDocument.action = text, c.Action
					if questions = append(questions, asText); c.Action != nil {
						questions = append(questions, asDocument)
					}
				}
				carried := 0
				for i, q := range questions {
					d := via.check(r, q)
					if d == nil {
						// A typed message cannot hold every malformed action, but must hold every sound one.
						if q.action != nil && c.Outcome != "error" && name == "grpc" && action.Parse(c.Action).Fault == nil {
							t.Errorf("form %d cannot be sent", i)
						}
						continue
					}
					carried++
					if d.Outcome != c.Outcome || d.Code != c.Code || d.Clause != c.Clause || d.Reason == "" || (d.Receipt == nil) != (c.Outcome == "error") {
						t.Errorf("form %d: got %+v, want %s %s %q", i, d, c.Outcome, c.Code, c.Clause)
					}
					if s := d.Receipt; s != nil && (d.ActionDigest != digest || s.ActionDigest != digest || s.MandateDigest != mandateDigest ||
						s.Outcome != c.Outcome || s.Clause != c.Clause || s.Verify(operator) != (q.id != "") || s.Verify(inline) != (q.id == "")) {
						t.Errorf("form %d: wrong digest, content or key in %+v", i, s)
					}
				}
				if carried == 0 {
					t.Error("no form was sent")
				}
			})
		}
	}
}

func TestConformanceValidations(t *testing.T) {
	r, cases := conformanceRig(t)
	for name, via := range transports {
		for _, c := range cases.Validations {
			t.Run(name+"/"+c.Name, func(t *testing.T) {
				answers := []*wire.PlainValidation{via.validate(r, question{mandateText: string(c.Mandate) + c.MandateText})}
				if c.Mandate != nil {
					answers = append(answers, via.validate(r, question{mandate: c.Mandate}))
				}
				if answers = slices.DeleteFunc(answers, func(v *wire.PlainValidation) bool { return v == nil }); len(answers) == 0 {
					t.Error("no form was sent")
				}
				for _, v := range answers {
					has := func(severity, code string) bool {
						return code == "" || slices.ContainsFunc(v.Problems, func(p wire.PlainProblem) bool { return p.Severity == severity && p.Code == code })
					}
					if v.Valid != c.Valid || !has("error", c.Error) || !has("warning", c.Warning) || v.Valid && v.MandateDigest != answers[0].MandateDigest {
						t.Errorf("got %+v, want valid %v, error %q, warning %q", v, c.Valid, c.Error, c.Warning)
					}
				}
			})
		}
	}
}

func TestBatchAnswersInOrder(t *testing.T) {
	r, cases := conformanceRig(t)
	for id := range cases.Mandates {
		wanted := slices.DeleteFunc(slices.Clone(cases.Decisions), func(c conformance.Decision) bool { return c.Mandate != id })
		for _, omit := range []bool{false, true} {
			req := &writv1.CheckBatchRequest{MandateId: id, OmitReceipt: omit}
			for _, c := range wanted {
				req.Checks = append(req.Checks, &writv1.CheckItem{ActionJson: string(c.Action) + c.ActionJSON})
			}
			got := must(r.CheckBatch(r.caller, req)).GetDecisions()
			if !slices.EqualFunc(got, wanted, func(d *writv1.Decision, c conformance.Decision) bool {
				return d.GetCode() == c.Code && d.GetClause() == c.Clause && (d.GetReceipt() == nil) == (omit || c.Outcome == "error")
			}) {
				t.Errorf("%s, omit_receipt %v: got %v", id, omit, got)
			}
		}
	}
}
