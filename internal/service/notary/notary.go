// Package notary gives one signature to the receipts that are ready together. It has no timer and no
// goroutine at rest: the first call to find no open tree opens one, lets the calls that are already
// runnable add their leaves, and signs.
package notary

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"sync"

	"golang.org/x/mod/sumdb/tlog"

	writv1 "github.com/writ/writ/gen/writ/v1"
	"github.com/writ/writ/internal/receipt"
	"github.com/writ/writ/internal/wire"
)

const (
	// maxLeaves holds the largest batch, and keeps a path to ten hashes.
	maxLeaves = 1024
	// saltBytes is a multiple of three, so that the base64 of many salts can be cut into single ones.
	saltBytes = 18
	saltChars = saltBytes / 3 * 4
)

// Notary is safe for concurrent use, and its zero value is ready.
type Notary struct {
	mu sync.Mutex
	// open has the tree that each key will sign next. No tree has leaves for two keys.
	open map[publicKey]*tree
}

type publicKey [ed25519.PublicKeySize]byte

type tree struct {
	// leaves is under the Notary's lock while the tree is open.
	leaves []tlog.Hash
	// signed may be read after done.
	signed receipt.Tree
	done   sync.WaitGroup
}

// Sign makes shared receipts of up to 1,024: it sets their type, key id, salt, path and signature.
func (n *Notary) Sign(signer receipt.Signer, receipts []*writv1.Receipt) {
	if len(receipts) == 0 {
		return
	}
	salts := newSalts(len(receipts))
	optional := make([]struct{ salt, path string }, len(receipts))
	leaves := make([]tlog.Hash, 0, len(receipts))
	for i, m := range receipts {
		optional[i].salt = salts[i*saltChars:][:saltChars]
		m.Type, m.Kid, m.Salt = receipt.SharedType, signer.ID, &optional[i].salt
		r := wire.Receipt(m)
		leaves = append(leaves, r.Leaf())
	}
	signed, first := n.include(signer, leaves)
	for i, m := range receipts {
		m.Signature = signed.Signature
		if optional[i].path = signed.Path(first + i); optional[i].path != "" {
			m.Path = &optional[i].path
		}
	}
}

func newSalts(n int) string {
	random := make([]byte, n*saltBytes)
	rand.Read(random)
	return base64.RawURLEncoding.EncodeToString(random)
}

// include returns a signed tree that has the leaves, and the place of the first.
func (n *Notary) include(signer receipt.Signer, leaves []tlog.Hash) (*receipt.Tree, int) {
	key := publicKey(signer.Public())
	t, first := n.join(key, leaves)
	if first > 0 {
		t.done.Wait()
		return &t.signed, first
	}
	defer t.done.Done()
	letOthersRun()
	n.close(key, t)
	t.signed = receipt.SignTree(signer, t.leaves)
	return &t.signed, first
}

// join adds leaves to the key's open tree. If there is none with room, it opens one, which its caller must sign.
func (n *Notary) join(key publicKey, leaves []tlog.Hash) (t *tree, first int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if t = n.open[key]; t == nil || len(t.leaves)+len(leaves) > maxLeaves {
		if n.open == nil {
			n.open = map[publicKey]*tree{}
		}
		t = new(tree)
		t.done.Add(1)
		n.open[key] = t
	}
	first, t.leaves = len(t.leaves), append(t.leaves, leaves...)
	return t, first
}

func (n *Notary) close(key publicKey, t *tree) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.open[key] == t {
		delete(n.open, key)
	}
}
