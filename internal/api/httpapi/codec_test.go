package httpapi

import (
	"bytes"
	"strings"
	"testing"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

func FuzzOpenEnvelope(f *testing.F) {
	for _, seed := range []string{"", "\x00\x00\x00\x00\x02{}", "\x02\x00\x00\x00\x00", "\x00\xff\xff\xff\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if message, err := openEnvelope(body); err == nil && !bytes.Equal(append(envelope(0, message), message...), body) {
			t.Errorf("read %q", message)
		}
	})
}

func FuzzUnmarshalQuotesNoValue(f *testing.F) {
	for _, seed := range []string{`{"omit_receipt":"@"}`, `{"mandate_id":@}`, `"@"`, `{"action":{"operation":"@"}}`, `{"mandate":{"@":1,"@":2}}`} {
		f.Add(seed)
	}
	const secret = "ghp_0123456789abcdefghijABCDEFGHIJ012345"
	f.Fuzz(func(t *testing.T, body string) {
		err := unmarshal([]byte(strings.ReplaceAll(body, `"@"`, `"`+secret+`"`)), true, new(writv1.CheckRequest))
		if err != nil && strings.Contains(err.Error(), secret) {
			t.Error(err)
		}
	})
}
