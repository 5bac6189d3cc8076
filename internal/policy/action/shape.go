package action

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/writ/writ/internal/document"
	"github.com/writ/writ/internal/document/canonjson"
)

// The fields of each closed object.
var (
	actionFields = []string{
		"schema_version", "requested_by", "operation", "justification", "mandate_ref", "idempotency_key", "workspace",
		"withheld",
	}
	requesterFields = []string{"agent", "session", "on_behalf_of"}
	// OperationFields must not be changed.
	OperationFields = []string{"kind", "verb", "target", "counterparty", "amount", "parameters"}
	amountFields    = []string{"value", "currency"}
	workspaceFields = []string{"checkout", "home", "links"}
)

// AmountRule says how an amount's value is written, as the end of a sentence about it.
var AmountRule = fmt.Sprintf(
	`must be at most %d digits with an optional fraction, such as "50" or "49.99"`, MaxAmountDigits)

// readFields fills in an action from its document, and returns the fault that comes first in the
// order of the codes.
func (a *Action) readFields() *Fault {
	var r document.Reader
	top := r.Object(document.At(&a.Document, ""), actionFields...)
	if version := top.Get("schema_version"); r.Filled(version) != SchemaVersion {
		r.Fail(version, `must be "`+SchemaVersion+`"`)
	}
	by := r.Object(top.Get("requested_by"), requesterFields...)
	a.Agent = r.Filled(by.Get("agent"))
	a.Session = r.Optional(by.Get("session"))
	a.OnBehalfOf = r.Optional(by.Get("on_behalf_of"))

	op := r.Object(top.Get("operation"), OperationFields...)
	a.Kind = Kind(r.Choice(op.Get("kind"), KindNames[:]))
	a.Verb = r.Filled(op.Get("verb"))
	target := op.Get("target")
	a.Target = r.Filled(target)
	a.Counterparty = r.Optional(op.Get("counterparty"))
	if parameters := op.Get("parameters"); parameters.Given() && r.Is(parameters, canonjson.Object, "") {
		a.Parameters = *parameters.Value
	}
	var badAmount *Fault
	if amount := op.Get("amount"); amount.Given() {
		badAmount = a.readAmount(&r, amount.Value)
	}

	a.Justification = r.Filled(top.Get("justification"))
	r.Optional(top.Get("mandate_ref"))
	r.Optional(top.Get("idempotency_key"))
	if workspace := top.Get("workspace"); workspace.Given() {
		folders := r.Object(workspace, workspaceFields...)
		a.Checkout, a.Home = readFolder(&r, folders.Get("checkout")), readFolder(&r, folders.Get("home"))
		if links := folders.Get("links"); links.Given() && r.First == nil {
			a.Links, r.First = readLinks(links)
		}
	}
	if withheld := top.Get("withheld"); withheld.Given() {
		if a.Withheld = r.Filled(withheld); len(a.Withheld) > maxWithheldBytes {
			r.Fail(withheld, fmt.Sprintf("must be at most %d bytes", maxWithheldBytes))
		}
	}
	switch {
	case target.Kind == canonjson.String && len(target.Text) > MaxTargetBytes:
		fault := tooLarge("operation.target", len(target.Text), MaxTargetBytes)
		fault.Pos = target.Pos
		return fault
	case r.First != nil:
		return &Fault{Code: CodeInvalid, Reason: r.First.Path + " " + r.First.Complaint, Pos: r.First.Pos}
	}
	return badAmount
}

// absolute matches the start of /home/ana, C:\Users\ana and \\server\share.
var absolute = regexp.MustCompile(`^(/|\\\\|[A-Za-z]:[/\\])`)

// readFolder refuses a path that no target could be under, since restrictions on it would then miss.
func readFolder(r *document.Reader, n document.Node) string {
	path := r.Optional(n)
	isSeparator := func(c rune) bool { return c == '/' || c == '\\' }
	switch {
	case !n.Given():
	case len(path) > MaxFolderBytes:
		r.Fail(n, fmt.Sprintf("must be at most %d bytes", MaxFolderBytes))
	case !absolute.MatchString(path) || slices.Contains(strings.FieldsFunc(path, isSeparator), ".."):
		r.Fail(n, "must be an absolute path with no .. in it, such as /home/ana")
	}
	return path
}

func (a *Action) readAmount(r *document.Reader, v *canonjson.Value) *Fault {
	amount := r.Object(document.At(v, "operation.amount"), amountFields...)
	value := amount.Get("value")
	text, _ := r.Text(value)
	decimal, plain := ParseDecimal(text)
	a.Amount = &Amount{Value: decimal, Currency: r.Filled(amount.Get("currency"))}
	if !plain {
		return &Fault{Code: CodeBadAmount, Reason: value.Path() + " " + AmountRule, Pos: value.Pos}
	}
	return nil
}
