// Package schema holds JSON Schemas (2020-12) of the two formats, for editors and for models. They
// describe shape only. Writ never decides by them, and its readers refuse more than they do.
package schema

import _ "embed"

// Mandate is the schema of a mandate.
//
//go:embed mandate.json
var Mandate []byte

// Action is the schema of an action. It has no $ref, so it can be placed inside another schema.
//
//go:embed action.json
var Action []byte
