// Package audit defines the log: its leaves, its Merkle tree (RFC 6962), its signed checkpoints and
// its export file. Against a checkpoint kept elsewhere, Verify detects any edit, removal, reordering
// or truncation. Text that may be personal data stands beside a leaf, which holds only its digest,
// so it can be erased without breaking a proof.
package audit

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/budget"
	"github.com/writ/writ/internal/document/canonjson"
	"github.com/writ/writ/internal/identity/passkey"
	"github.com/writ/writ/internal/receipt"
)

const (
	leafType      = "writ-audit-v1"
	contentPrefix = "writ-content-v1"
	// maxVerbBytes keeps a caller from writing at length where nothing can be erased.
	maxVerbBytes = 128
)

// What an event records.
const (
	Requested = "requested"
	Approved  = "approved"
	Rejected  = "rejected"
	Withdrawn = "withdrawn"
	Granted   = "granted"
	Succeeded = "succeeded"
	Failed    = "failed"
	Charged   = "charged"
	Released  = "released"
	Refused   = "refused"
	Enrolled  = "enrolled"
	Frozen    = "frozen"
	Unfrozen  = "unfrozen"
	Erased    = "erased"

	PasskeyRevoked   = "passkey_revoked"
	EnrolmentAllowed = "enrolment_allowed"

	RuleAdded   = "rule_added"
	RuleChanged = "rule_changed"
	RuleRemoved = "rule_removed"
)

// Event is something that happened. Empty fields are left out of its leaf.
type Event struct {
	What  string
	At    time.Time
	Actor string
	// ActorID tells an approver from another with the same name.
	ActorID string
	// Account is an approver's at an issuer, if they have one.
	Account approval.Account

	RequestID string
	approval.Subject
	MandateDigest string
	Clause        string
	Kind, Verb    string
	// Agent is set for the first entry of a request, and for a Check's charge.
	Agent                   string
	otherAgents, otherVerbs []string
	// Approvers are those whose approval counted toward a grant, or the one whom an operator's change concerns.
	Approvers []string
	// ChargeID is set for a charge and its release, and Uses for the charge. Their values of per are content.
	ChargeID string
	Uses     []budget.Use
	// Reason is why a Confirm was refused, or a rule removed.
	Reason string
	// Rule is what the operator has changed, and Settings are what it says from then on.
	Rule     Rule
	Settings Settings
	// Before is set for an erasure of all text older than that.
	Before time.Time
	// Credential is the passkey that was enrolled or revoked.
	Credential *passkey.Credential
	// Assertion is set for an approval by passkey.
	Assertion *Assertion

	Content Content
}

// Content is the erasable text of an event.
type Content struct {
	// ActionJSON and Effects are the preview that opened a request.
	ActionJSON string          `json:"action_json"`
	Effects    receipt.Effects `json:"effects"`
	// UserJSON has the claims of its verified user.
	UserJSON string `json:"user_json"`
	// Text is an approver's comment, a report's detail or an operator's reason.
	Text string `json:"text"`
	// OtherActions were charged together with ActionJSON.
	OtherActions []string `json:"other_actions"`
	// Per has the values of each of a charge's totals, in the order of its leaf's budgets. Entry fills it in.
	Per []map[string]string `json:"per"`
}

// Empty reports whether there is no text, or it was erased.
func (c Content) Empty() bool { return c.ActionJSON == "" && c.Text == "" && len(c.Per) == 0 }

// Entry is an event as it is stored and exported, in canonical JSON.
type Entry struct {
	Index int64
	Leaf  string
	// Content is empty when there is none or it was erased.
	Content string
}

// Entry gives the event its place in the log.
func (e Event) Entry(index int64) Entry {
	entry := Entry{Index: index}
	contentDigest := ""
	for _, u := range e.Uses {
		e.Content.Per = append(e.Content.Per, u.Names())
	}
	if content, ok := e.Content.value(); ok {
		entry.Content = string(canonjson.Append(nil, content))
		contentDigest = canonjson.Digest(contentPrefix, content)
	}
	members := texts(
		"type", leafType, "event", e.What, "time", e.At.UTC().Format(time.RFC3339Nano), "actor", e.Actor, "actor_id", e.ActorID,
		"request_id", e.RequestID, "caller", e.Caller, "mandate_ref", e.MandateID, "mandate_digest", e.MandateDigest,
		"clause", e.Clause, "kind", e.Kind, "verb", ShortVerb(e.Verb), "reason", e.Reason,
		"action_digest", e.ActionDigest, "effects_digest", e.EffectsDigest, "content_digest", contentDigest,
		"charge_id", e.ChargeID, "user_digest", e.UserDigest, "issuer", e.Account.Issuer, "subject", e.Account.Subject,
		"agent", ShortVerb(e.Agent), "rule", e.Rule.Kind, "name", e.Rule.Name,
	)
	members = append(members, canonjson.Field("index", canonjson.Int(index)))
	members = Settings(members).List("approvers", e.Approvers).List("other_agents", e.otherAgents).
		List("other_verbs", e.otherVerbs)
	if len(e.Settings) > 0 {
		members = append(members, canonjson.Field("settings", e.Settings.Value()))
	}
	if len(e.Uses) > 0 {
		members = append(members, canonjson.Field("budgets", usesValue(e.Uses)))
	}
	if !e.Before.IsZero() {
		members = append(members, texts("before", e.Before.UTC().Format(time.RFC3339Nano))...)
	}
	if e.Credential != nil {
		members = append(members, canonjson.Field("credential", credentialValue(e.Credential)))
	}
	if e.Assertion != nil {
		members = append(members, canonjson.Field("assertion", e.Assertion.value()))
	}
	entry.Leaf = string(canonjson.Append(nil, canonjson.Map(members...)))
	return entry
}

// ShortVerb is as much of a verb, or of an agent's name, as a leaf keeps.
func ShortVerb(verb string) string {
	return strings.ToValidUTF8(verb[:min(len(verb), maxVerbBytes)], "")
}

// value adds a salt, so that a short comment cannot be guessed from its digest once it is erased.
func (c Content) value() (canonjson.Value, bool) {
	if c.Empty() {
		return canonjson.Value{}, false
	}
	members := texts("action_json", c.ActionJSON, "user_json", c.UserJSON, "text", c.Text, "salt", rand.Text())
	if len(c.OtherActions) > 0 {
		members = append(members, canonjson.Field("other_actions", canonjson.Texts(c.OtherActions)))
	}
	if len(c.Per) > 0 {
		members = append(members, canonjson.Field("per", perValue(c.Per)))
	}
	if c.ActionJSON != "" && len(c.Per) == 0 { // a Check has none
		members = append(members, canonjson.Field("effects", c.Effects.Value()))
	}
	return canonjson.Map(members...), true
}

// ReadContent reads an Entry's Content, which may be empty.
func ReadContent(text string) (Content, error) {
	var c Content
	if text == "" {
		return c, nil
	}
	err := json.Unmarshal([]byte(text), &c)
	return c, err
}

// texts makes members from names and values in turn, and leaves out the empty ones.
func texts(pairs ...string) []canonjson.Member {
	var members []canonjson.Member
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			members = append(members, canonjson.Field(pairs[i], canonjson.Text(pairs[i+1])))
		}
	}
	return members
}
