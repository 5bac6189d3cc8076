package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"
)

// A record is a JSON object that a newer version of Writ may have added members to, at any depth. They
// are kept when it is written again. A version that adds one which must not be overlooked also sets the
// record's needs_version.

// decodeRecord fills value. It returns the text if that has unknown members, and otherwise nil.
func decodeRecord[T any](text []byte, value *T) (source []byte, err error) {
	// Version 2 of the package is twice as fast, and a flow reads five times.
	if err := jsonv2.Unmarshal(text, value, jsonv2.RejectUnknownMembers(true)); err == nil {
		return nil, nil
	}
	var says struct {
		NeedsVersion int64 `json:"needs_version"`
	}
	if err := jsonv2.Unmarshal(text, &says); err != nil {
		return nil, fmt.Errorf("a record is unreadable: %w", err)
	}
	if says.NeedsVersion > version {
		return nil, fmt.Errorf("a record needs version %d of the store, and this server knows up to %d: upgrade it",
			says.NeedsVersion, version)
	}
	*value = *new(T)
	if err := jsonv2.Unmarshal(text, value); err != nil {
		return nil, fmt.Errorf("a record is unreadable: %w", err)
	}
	return text, nil
}

// encodeRecord gives the text of a value that replaces before, which was decoded from source.
func encodeRecord[T any](value, before *T, source []byte) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil || source == nil {
		return text, err
	}
	known, err := json.Marshal(before)
	if err != nil {
		return nil, err
	}
	return keepUnknown(source, known, text)
}

// keepUnknown adds to next the members that source has and known lacks:
//
//	source  {"stage":"open","budget":7,"answers":[{"by":"ana","via":"sso"}]}
//	known   {"stage":"open","answers":[{"by":"ana"}]}
//	next    {"stage":"rejected","answers":[{"by":"ana"},{"by":"bo"}]}
//	gives   {"stage":"rejected","budget":7,"answers":[{"by":"ana","via":"sso"},{"by":"bo"}]}
//
// An item of a list has no name, so it is the same item only if it is in its place and unchanged.
func keepUnknown(source, known, next json.RawMessage) (json.RawMessage, error) {
	switch {
	case bytes.Equal(known, next):
		return source, nil
	case source[0] != next[0] || known[0] != next[0]:
		return next, nil
	case next[0] == '[':
		var sources, knowns, items []json.RawMessage
		err := errors.Join(json.Unmarshal(source, &sources), json.Unmarshal(known, &knowns), json.Unmarshal(next, &items))
		if err != nil {
			return nil, err
		}
		for i := range min(len(sources), len(knowns), len(items)) {
			if bytes.Equal(knowns[i], items[i]) {
				items[i] = sources[i]
			}
		}
		return json.Marshal(items)
	case next[0] == '{':
		return keepUnknownMembers(source, known, next)
	}
	return next, nil
}

func keepUnknownMembers(source, known, next json.RawMessage) (json.RawMessage, error) {
	var sources, knowns, members map[string]json.RawMessage
	err := errors.Join(json.Unmarshal(source, &sources), json.Unmarshal(known, &knowns), json.Unmarshal(next, &members))
	if err != nil {
		return nil, err
	}
	for name, value := range sources {
		switch {
		case members[name] == nil && knowns[name] == nil:
			members[name] = value
		case members[name] != nil && knowns[name] != nil:
			if members[name], err = keepUnknown(value, knowns[name], members[name]); err != nil {
				return nil, err
			}
		}
	}
	return json.Marshal(members)
}
