package receipt_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/test/conformance"
)

func TestVectors(t *testing.T) {
	var v struct {
		Effects struct {
			Effects receipt.Effects
			Digest  string `json:"effects_digest"`
		}
		Receipt struct {
			Seed    string `json:"test_key_seed_hex"`
			Signed  string `json:"signed_bytes"`
			Receipt receipt.Receipt
		}
	}
	if err := json.Unmarshal(conformance.Vectors, &v); err != nil {
		t.Fatal(err)
	}
	seed, _ := hex.DecodeString(v.Receipt.Seed)
	got := v.Receipt.Receipt
	got.Signature = ""
	key := ed25519.NewKeyFromSeed(seed)
	got.Sign(receipt.Signer{ID: "test", Key: key})
	if got != v.Receipt.Receipt || got.Signature != base64.RawURLEncoding.EncodeToString(ed25519.Sign(key, []byte(v.Receipt.Signed))) {
		t.Errorf("got %+v", got)
	}
	if digest := v.Effects.Effects.Digest(); digest != v.Effects.Digest {
		t.Errorf("effects digest %s", digest)
	}
}

func TestEveryFieldIsSigned(t *testing.T) {
	signer := receipt.NewSigner(make([]byte, ed25519.SeedSize))
	for _, statement := range []interface {
		Sign(receipt.Signer)
		Verify(ed25519.PublicKey) bool
	}{&receipt.Receipt{}, &receipt.Receipt{Clause: "c"}, &receipt.Grant{Approvers: []string{"ann"}}} {
		statement.Sign(signer)
		for field, value := range reflect.ValueOf(statement).Elem().Fields() {
			was := reflect.ValueOf(value.Interface())
			if value.Kind() == reflect.String {
				value.SetString(value.String() + "\n") // which a base64 decoder would skip
			} else {
				value.Set(reflect.ValueOf([]string{"bo"}))
			}
			if statement.Verify(signer.Public()) {
				t.Errorf("%T verifies with another %s", statement, field.Name)
			}
			value.Set(was)
		}
		if !statement.Verify(signer.Public()) || statement.Verify(nil) || statement.Verify(receipt.NewSigner(signer.Public()).Public()) {
			t.Errorf("%T must verify with its own key alone", statement)
		}
	}
}

func TestWindowEndsWithTheMandate(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for left, want := range map[time.Duration]string{time.Minute: "00:01", time.Hour: "00:15", -time.Hour: "00:15"} {
		if _, got := receipt.Window(now, receipt.ReceiptLife, new(now.Add(left))); got != "2027-01-01T"+want+":00Z" {
			t.Errorf("with %v left: %s", left, got)
		}
	}
}
