package notify

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/audit"
	"github.com/writ/writ/internal/policy/action"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/wire/display"
)

type object = map[string]any

// message is one event, as one destination may know it. Its texts are empty where they are erased or withheld.
type message struct {
	*approval.Request
	event, link                      string
	session, summary, target, amount string
}

// body names each field that leaves the server, so that one added to Request stays in. opening is the request's
// preview. It and link may be empty.
func (d *Destination) body(
	n *store.Notification, r *approval.Request, opening audit.Content, link string,
) ([]byte, error) {
	a := action.Parse([]byte(opening.ActionJSON))
	m := message{Request: r, event: n.Event, link: link, session: a.Session}
	if d.details && !r.Terms.Private() {
		m.summary, m.target = opening.Effects.Summary, a.Target
		if a.Amount != nil {
			m.amount = a.Amount.Value.String() + " " + a.Amount.Currency
		}
	}
	if d.slack {
		return json.Marshal(m.slack())
	}
	return json.Marshal(object{"type": n.Event, "timestamp": happened(n, r).UTC(), "data": m.data()})
}

func happened(n *store.Notification, r *approval.Request) time.Time {
	if n.Event == requested {
		return r.Created
	}
	return n.Happened
}

func (m message) outcome() string {
	if m.event != reported {
		return ""
	}
	return string(m.Stage)
}

func (m message) data() object {
	data := object{
		"request_id": m.ID, "url": m.link, "caller": m.Caller, "mandate_id": m.MandateID, "session": m.session,
		"clause": m.Clause, "kind": m.Kind, "verb": m.Verb, "expires_at": m.Expires.UTC(),
	}
	for name, text := range map[string]string{
		"outcome": m.outcome(), "summary": m.summary, "target": m.target, "amount": m.amount,
	} {
		if text != "" {
			data[name] = text
		}
	}
	return data
}

var headlines = map[string]string{
	requested: "A request is waiting for approval",
	approved:  "A request was approved",
	rejected:  "A request was rejected",
	withdrawn: "A request was withdrawn by its caller",
	expired:   "A request has expired",
	granted:   "A request was granted",
	reported:  "A request's outcome was reported",
}

// slack puts users' text only in plain_text objects, where Slack looks for no mention, link or
// markup. The top-level text, which Slack does parse, is all ours.
func (m message) slack() object {
	headline := headlines[m.event] + ": " + m.ID
	if m.link != "" {
		headline = headlines[m.event] + ": <" + slackEscaper.Replace(m.link) + "|" + m.ID + ">"
	}
	expires := ""
	if m.event == requested || m.event == approved {
		expires = m.Expires.UTC().Format(time.DateTime + " MST")
	}
	blocks := []object{{"type": "section", "text": object{"type": "mrkdwn", "text": headline, "verbatim": true}}}
	for _, lines := range []string{
		slackLine("Outcome", m.outcome(), maxSlackField) + slackLine("Caller", m.Caller, maxSlackField) +
			slackLine("Mandate", m.MandateID, maxSlackField) + slackLine("Clause", m.Clause, maxSlackField) +
			slackLine("Kind", m.Kind, maxSlackField) + slackLine("Verb", m.Verb, maxSlackField) +
			slackLine("Expires", expires, maxSlackField),
		slackLine("Summary", m.summary, maxSlackSummary) + slackLine("Target", m.target, maxSlackField) +
			slackLine("Amount", m.amount, maxSlackField) + slackLine("Session", m.session, maxSlackField),
	} {
		if lines != "" {
			text := object{"type": "plain_text", "text": strings.TrimSuffix(lines, "\n"), "emoji": false}
			blocks = append(blocks, object{"type": "section", "text": text})
		}
	}
	return object{"text": headline, "unfurl_links": false, "unfurl_media": false, "blocks": blocks}
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// These keep a block, even when every character is escaped, within the 3,000 characters that Slack takes
// in a text object.
const (
	maxSlackField   = 100
	maxSlackSummary = 250
)

// slackLine is empty if the text is.
func slackLine(label, text string, limit int) string {
	if text == "" {
		return ""
	}
	text = display.Text(text)
	if runes := []rune(text); len(runes) > limit {
		text = string(runes[:limit]) + "…"
	}
	return label + ": " + slackEscaper.Replace(text) + "\n"
}
