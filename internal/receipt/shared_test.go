package receipt_test

import (
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"math/bits"
	"reflect"
	"strconv"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/test/conformance"
)

var zeroSigner = receipt.NewSigner(make([]byte, ed25519.SeedSize))

func signTogether(n int) []receipt.Receipt {
	receipts, leaves := make([]receipt.Receipt, n), make([]tlog.Hash, n)
	for i := range receipts {
		receipts[i] = receipt.Receipt{Type: receipt.SharedType, Clause: "c", Salt: strconv.Itoa(i)}
		leaves[i] = receipts[i].Leaf()
	}
	tree := receipt.SignTree(zeroSigner, leaves)
	for i := range receipts {
		receipts[i].Path, receipts[i].Signature = tree.Path(i), tree.Signature
	}
	return receipts
}

func TestLeafVector(t *testing.T) {
	var v struct {
		Shared struct {
			Leaf  string `json:"leaf_hash"`
			Valid map[string]receipt.Receipt
		} `json:"shared_receipts"`
	}
	if err := json.Unmarshal(conformance.Vectors, &v); err != nil {
		t.Fatal(err)
	}
	first := v.Shared.Valid["the first of five"]
	if leaf := first.Leaf(); hex.EncodeToString(leaf[:]) != v.Shared.Leaf {
		t.Errorf("got %x", leaf)
	}
}

func TestEveryPathLeadsToTheSignedRoot(t *testing.T) {
	sizes := []int{1000, 1024}
	for n := range 70 {
		sizes = append(sizes, n+1)
	}
	for _, n := range sizes {
		receipts := signTogether(n)
		want, _ := receipts[0].Root()
		if !want.Verify(zeroSigner.Public()) {
			t.Errorf("the root of %d is not signed", n)
		}
		for i, r := range receipts {
			if got, ok := r.Root(); !ok || got != want || len(r.Path)*3/4/tlog.HashSize > bits.Len(uint(n-1)) {
				t.Fatalf("leaf %d of %d has the path %q", i, n, r.Path)
			}
		}
	}
}

func TestEveryFieldOfASharedReceiptCounts(t *testing.T) {
	good := signTogether(3)[0]
	for i := range reflect.TypeOf(good).NumField() {
		edited := good
		field := reflect.ValueOf(&edited).Elem().Field(i)
		if field.SetString(field.String() + "\n"); edited.Verify(zeroSigner.Public()) {
			t.Errorf("it verifies with another %s", reflect.TypeOf(good).Field(i).Name)
		}
	}
}

func FuzzPath(f *testing.F) {
	good := signTogether(5)[0]
	f.Add(good.Path)
	f.Add(good.Path + "AA")
	f.Fuzz(func(t *testing.T, path string) {
		r := good
		if r.Path = path; r.Verify(zeroSigner.Public()) != (path == good.Path) {
			t.Errorf("the wrong answer for %q", path)
		}
	})
}
