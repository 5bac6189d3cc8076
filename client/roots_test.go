package client_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/writ/writ/client"
	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/test/conformance"
)

func TestVerifierOnTheSharedVectors(t *testing.T) {
	var all struct {
		Shared struct{ Valid, Invalid map[string]json.RawMessage } `json:"shared_receipts"`
	}
	if err := json.Unmarshal(conformance.Vectors, &all); err != nil || len(all.Shared.Invalid) == 0 {
		t.Fatal("no vectors:", err)
	}
	vec := receiptVector(t)
	keys, err := client.ParseKeys(fmt.Appendf(nil, `{"keys": [{"kid": "test", "x": %q}]}`, vec.PublicKey))
	if err != nil {
		t.Fatal(err)
	}
	verify := func(text []byte, keys ...client.Key) error {
		r, _, err := client.ParseSigned(text)
		if err != nil {
			return err
		}
		return client.Verifier{Keys: keys, MandateID: "sandbox", Now: at(14)}.Receipt(r, client.RawAction(vec.Action))
	}
	key := keys[0]
	for name, text := range all.Shared.Valid {
		if err := verify(text, key); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		// Its root is now remembered.
		for want, other := range map[string]client.Key{
			"signature":    {ID: key.ID, Public: bytes.Repeat([]byte{1}, 32)},
			"trusted keys": {ID: "next", Public: key.Public},
			"scope":        {ID: key.ID, Public: key.Public, Scope: "inline"},
		} {
			if err := verify(text, other); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s with another key: got %v, want %s", name, err, want)
			}
		}
	}
	for name, text := range all.Shared.Invalid {
		// Twice, since a failure must not be remembered as a success.
		for range 2 {
			if verify(text, key) == nil {
				t.Errorf("%s was verified", name)
			}
		}
	}
}

func TestABatchHasOneRootToVerify(t *testing.T) {
	s := start(t)
	c := dial(t, client.Config{Addr: s.Addr, Key: s.CallerKey, SharedSignature: true})
	client.VerifiedRoots.Purge()
	items := slices.Repeat([]client.BatchItem{{Action: write("/workspace/project/a")}}, 50)
	for _, d := range c.CheckBatch(t.Context(), "sandbox", items, client.BatchOptions{}) {
		if !d.Permitted() || d.Receipt.GetType() != receipt.SharedType {
			t.Fatalf("got %+v", d)
		}
	}
	if n := client.VerifiedRoots.Len(); n != 1 {
		t.Errorf("%d roots are remembered", n)
	}
}

func TestSharedSignatureIsOnlyAsked(t *testing.T) {
	s := start(t)
	// An earlier server does not know the field, and so ignores it.
	earlier := &relay{request: func(m proto.Message) {
		if req, ok := m.(*writv1.CheckRequest); ok {
			req.SharedSignature = false
		}
	}}
	for name, tc := range map[string]struct {
		cfg  client.Config
		want string
	}{
		"by default":        {client.Config{Addr: s.Addr, Key: s.CallerKey}, receipt.ReceiptType},
		"asked":             {client.Config{Addr: s.Addr, Key: s.CallerKey, SharedSignature: true}, receipt.SharedType},
		"an earlier server": {client.Config{Addr: earlier.listen(t, s), SharedSignature: true}, receipt.ReceiptType},
	} {
		c, a := dial(t, tc.cfg), write("/workspace/project/a")
		for _, d := range []client.Decision{c.Check(t.Context(), "sandbox", a), c.CheckInline(t.Context(), []byte(anyFile), a)} {
			if !d.Permitted() || d.Receipt.GetType() != tc.want {
				t.Errorf("%s: got %+v", name, d)
			}
		}
	}
}
