package message

import "github.com/go-json-experiment/json"

// Tool is what a server says of one of its tools. None of it is to be trusted.
type Tool struct {
	Name        string `json:"name"`
	Description any    `json:"description"`
	InputSchema any    `json:"inputSchema"`
	Annotations any    `json:"annotations"`
}

// Page is a result of tools/list.
type Page struct {
	Tools      []Tool `json:"tools"`
	NextCursor string `json:"nextCursor"`
}

// Tools reads a reply to tools/list.
func (r Reply) Tools() (page Page, ok bool) {
	err := json.Unmarshal(r.body.Result, &page, lenient)
	return page, err == nil && page.Tools != nil
}

// ServerName is what a server calls itself in its reply to initialize.
func (r Reply) ServerName() string { return text(member(member(r.body.Result, "serverInfo"), "name")) }

// Complaint is the message of an error.
func (r Reply) Complaint() string { return text(member(r.body.Error, "message")) }
