// Package openapi describes the HTTP routes. The RPCs' part is made from the protos, comments included,
// so it cannot differ from them. plain.yaml has the other routes.
package openapi

import (
	_ "embed"
	"encoding/json"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/writ/writ/internal/policy/schema"
)

//go:embed plain.yaml
var plain []byte

// object is a JSON object.
type object = map[string]any

// Document returns the OpenAPI document, which must not be changed.
var Document = sync.OnceValue(func() object {
	var doc object
	if err := yaml.Unmarshal(plain, &doc); err != nil {
		panic("openapi: plain.yaml is malformed: " + err.Error())
	}
	schemas := schemasOf(doc)
	schemas["CheckRequest"].(object)["properties"].(object)["action"] = json.RawMessage(schema.Action)
	addProtos(doc["paths"].(object), schemas)
	return doc
})

// Schema returns a schema of plain.yaml. None refers to another, so each serves an MCP tool as it is.
func Schema(name string) map[string]any { return schemasOf(Document())[name].(object) }

func schemasOf(doc object) object { return doc["components"].(object)["schemas"].(object) }
