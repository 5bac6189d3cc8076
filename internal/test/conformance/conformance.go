// Package conformance holds the cases that the core and every face must pass, for tests to read.
// The expected values are model-labelled.
package conformance

import (
	_ "embed"
	"encoding/json"
)

//go:embed cases.json
var cases []byte

// Vectors is the JSON text of the vectors for canonical JSON, digests and receipts.
//
//go:embed vectors.json
var Vectors []byte

// Scenarios is the JSON text of what every client library must do in the two phases.
//
//go:embed scenarios.json
var Scenarios []byte

// Cases are the decisions and validations, with the mandates that the decisions name.
type Cases struct {
	Mandates    map[string]json.RawMessage `json:"mandates"`
	Decisions   []Decision                 `json:"decisions"`
	Validations []Validation               `json:"validations"`
}

// Decision is an action and the answer that it must get.
type Decision struct {
	Name string `json:"name"`
	// Mandate is a key of Cases.Mandates.
	Mandate string `json:"mandate"`
	// Action is nil when the case is about the exact text, which is then ActionJSON.
	Action     json.RawMessage `json:"action"`
	ActionJSON string          `json:"action_json"`
	Outcome    string          `json:"outcome"`
	Code       string          `json:"code"`
	// Clause is empty when none decides.
	Clause string `json:"clause"`
}

// Validation is a mandate and what must be reported about it.
type Validation struct {
	Name string `json:"name"`
	// Mandate is nil when the case is about the exact text, which is then MandateText.
	Mandate     json.RawMessage `json:"mandate"`
	MandateText string          `json:"mandate_text"`
	Valid       bool            `json:"valid"`
	// Error and Warning are codes that must be among the problems, unless empty.
	Error   string `json:"error"`
	Warning string `json:"warning"`
}

// Load returns a fresh copy of the cases.
func Load() Cases {
	var c Cases
	if err := json.Unmarshal(cases, &c); err != nil {
		panic("conformance: the embedded cases are malformed: " + err.Error())
	}
	return c
}
