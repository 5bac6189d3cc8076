package notify

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/writ/writ/internal/approval"
	"github.com/writ/writ/internal/wire/display"
)

type object = map[string]any

// body names each field that leaves the server, so that one added to Request stays in. link may be empty.
func (d *Destination) body(r *approval.Request, link string) ([]byte, error) {
	if d.slack {
		return json.Marshal(slackBody(r, link))
	}
	return json.Marshal(object{
		"type": "approval.requested", "timestamp": r.Created.UTC(),
		"data": object{
			"request_id": r.ID, "url": link, "caller": r.Caller, "mandate_id": r.MandateID,
			"clause": r.Clause, "kind": r.Kind, "verb": r.Verb, "expires_at": r.Expires.UTC(),
		},
	})
}

// slackBody puts users' text only in a plain_text object, where Slack looks for no mention, link or
// markup. The top-level text, which Slack does parse, is all ours.
func slackBody(r *approval.Request, link string) object {
	headline := "A request is waiting for approval: " + r.ID
	if link != "" {
		headline = "A request is waiting for approval: <" + slackEscaper.Replace(link) + "|" + r.ID + ">"
	}
	var lines []string
	for _, field := range [][2]string{
		{"Caller", r.Caller}, {"Mandate", r.MandateID}, {"Clause", r.Clause}, {"Kind", r.Kind}, {"Verb", r.Verb},
		{"Expires", r.Expires.UTC().Format(time.DateTime + " MST")},
	} {
		if field[1] != "" {
			lines = append(lines, field[0]+": "+slackText(field[1]))
		}
	}
	return object{
		"text": headline, "unfurl_links": false, "unfurl_media": false,
		"blocks": []object{
			{"type": "section", "text": object{"type": "mrkdwn", "text": headline, "verbatim": true}},
			{"type": "section", "text": object{"type": "plain_text", "text": strings.Join(lines, "\n"), "emoji": false}},
		},
	}
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// maxSlackField keeps the fields, even when every character is escaped, within the 3,000 characters
// that Slack takes in a text object.
const maxSlackField = 100

func slackText(s string) string {
	s = display.Text(s)
	if runes := []rune(s); len(runes) > maxSlackField {
		s = string(runes[:maxSlackField]) + "…"
	}
	return slackEscaper.Replace(s)
}
