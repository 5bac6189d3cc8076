package client

import (
	"crypto/ed25519"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/writ/writ/internal/receipt"
)

const maxRoots = 1024

type signedRoot struct {
	key  [ed25519.PublicKeySize]byte
	root receipt.Root
}

// verifiedRoots holds only that a key made a signature, which stays true. Whether the key is trusted is
// asked for each receipt, so every Verifier can share this.
var verifiedRoots, _ = lru.New[signedRoot, struct{}](maxRoots)

// rootSignedBy verifies a signature once for all the receipts that share it.
func rootSignedBy(key ed25519.PublicKey, root receipt.Root) bool {
	signed := signedRoot{[ed25519.PublicKeySize]byte(key), root}
	if verifiedRoots.Contains(signed) {
		return true
	}
	if !root.Verify(key) {
		return false
	}
	verifiedRoots.Add(signed, struct{}{})
	return true
}
