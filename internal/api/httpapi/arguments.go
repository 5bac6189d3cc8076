package httpapi

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc/codes"

	"github.com/writ/writ/internal/failure"
)

type arguments struct {
	mandateID, attemptID string
	// mandate and action are text, whether they came as a string or nested in the arguments.
	mandate, action string
	mandateNested   bool

	omitReceipt, sharedSignature bool
	// user and caller are only for an explanation.
	user, caller string
}

func badRequest(format string, args ...any) error {
	return failure.New(codes.InvalidArgument, format, args...)
}

// readArguments takes a null for an absent field, as models and generated clients send them.
func readArguments(text []byte, names ...string) (args arguments, err error) {
	fields, err := readFields(text, names)
	if err != nil {
		return args, err
	}
	for _, name := range names {
		value := fields[name]
		if value == nil || value.Kind() == 'n' {
			continue
		}
		switch name {
		case "mandate":
			args.mandate, args.mandateNested = string(value), true
		case "action":
			args.action = string(value)
		case "mandate_id":
			err = setText(&args.mandateID, name, value)
		case "attempt_id":
			err = setText(&args.attemptID, name, value)
		case "mandate_text":
			err = setText(&args.mandate, name, value)
		case "action_json":
			err = setText(&args.action, name, value)
		case "user_json":
			err = setText(&args.user, name, value)
		case "caller":
			err = setText(&args.caller, name, value)
		case "omit_receipt":
			err = setFlag(&args.omitReceipt, name, value)
		case "shared_signature":
			err = setFlag(&args.sharedSignature, name, value)
		}
		if err != nil {
			return args, err
		}
	}
	return args, nil
}

func setFlag(to *bool, name string, value jsontext.Value) error {
	if *to = value.Kind() == 't'; !*to && value.Kind() != 'f' {
		return badRequest("%s must be true or false", name)
	}
	return nil
}

func setText(to *string, name string, value jsontext.Value) error {
	if *to != "" {
		nested, _, _ := strings.Cut(name, "_")
		return badRequest("give %s or %s, not both", nested, name)
	}
	text, err := jsontext.AppendUnquote(nil, value)
	if err != nil {
		return badRequest("%s must be a string of valid Unicode", name)
	}
	*to = string(text)
	return nil
}

// readFields splits an object. It leaves the faults inside a value for that value's own reader, which
// answers with a code. Its errors quote nothing, since the text may hold a secret.
func readFields(text []byte, names []string) (map[string]jsontext.Value, error) {
	d := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	malformed := func(err error) error {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return badRequest("the request is not JSON: the fault is near byte %d", syntax.ByteOffset)
		}
		return badRequest("the request must be one JSON object")
	}
	if open, err := d.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, malformed(err)
	}
	fields := map[string]jsontext.Value{}
	for {
		key, err := d.ReadToken()
		if err != nil {
			return nil, malformed(err)
		}
		if key.Kind() == '}' {
			break
		}
		name := key.String()
		if !slices.Contains(names, name) {
			return nil, badRequest("the request's field number %d is not one of %s", len(fields)+1, strings.Join(names, ", "))
		}
		if fields[name] != nil {
			return nil, badRequest("the request has %s twice", name)
		}
		value, err := d.ReadValue()
		if err != nil {
			return nil, malformed(err)
		}
		end := d.InputOffset()
		fields[name] = text[end-int64(len(value)) : end]
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, malformed(err)
	}
	return fields, nil
}
