// Package openapi describes the HTTP routes.
package openapi

import (
	_ "embed"
	"encoding/json"

	"go.yaml.in/yaml/v4"

	"github.com/writ/writ/internal/policy/schema"
)

//go:embed openapi.yaml
var openAPI []byte

// Document is an OpenAPI document.
type Document map[string]any

// New returns the document.
func New() Document {
	var doc map[string]any
	if err := yaml.Unmarshal(openAPI, &doc); err != nil {
		panic("openapi: the embedded document is malformed: " + err.Error())
	}
	Document(doc).Schema("CheckRequest")["properties"].(map[string]any)["action"] = json.RawMessage(schema.Action)
	return doc
}

// Schema returns one of the document's schemas. None refers to another, so each serves an MCP tool as it is.
func (doc Document) Schema(name string) map[string]any {
	return doc["components"].(map[string]any)["schemas"].(map[string]any)[name].(map[string]any)
}
