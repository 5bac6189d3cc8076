package receipt

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// SharedType is the type of a Receipt that is a leaf of a Merkle tree, whose root alone is signed.
const SharedType = "writ-shared-receipt-v1"

const (
	// rootType begins what is signed for a tree, so that no root can be taken for another statement.
	rootType = "writ-receipt-root-v1"
	// maxPath is the most hashes that a path may have.
	maxPath = 16
)

// Leaf is the hash by which a shared receipt is in its tree. It covers all but the path and the signature.
func (r *Receipt) Leaf() tlog.Hash {
	var buf [512]byte
	return tlog.RecordHash(r.appendSigned(buf[:0]))
}

// parent takes the lesser hash first. A path then needs no left and right, which would show a leaf's place.
func parent(a, b tlog.Hash) tlog.Hash {
	if bytes.Compare(a[:], b[:]) > 0 {
		a, b = b, a
	}
	return tlog.NodeHash(a, b)
}

// Root is the top of a tree, with the signature that is claimed for it.
type Root struct {
	hash      tlog.Hash
	signature string
}

// Root follows a shared receipt's path. It reports false for another type, or a path that is malformed.
func (r *Receipt) Root() (Root, bool) {
	if r.Type != SharedType || len(r.Path) > base64.RawURLEncoding.EncodedLen(maxPath*tlog.HashSize) {
		return Root{}, false
	}
	path, ok := decode(r.Path)
	if !ok || len(path)%tlog.HashSize != 0 {
		return Root{}, false
	}
	hash := r.Leaf()
	for sibling := range slices.Chunk(path, tlog.HashSize) {
		hash = parent(hash, tlog.Hash(sibling))
	}
	return Root{hash, r.Signature}, true
}

// Verify reports whether key signed this root.
func (r Root) Verify(key ed25519.PublicKey) bool {
	return verify(key, appendRoot(nil, r.hash), r.signature)
}

func appendRoot(dst []byte, root tlog.Hash) []byte {
	return hex.AppendEncode(append(dst, rootType+"\n"...), root[:])
}

// Tree is a signed Merkle tree. It never changes.
type Tree struct {
	Signature string
	leaves    int
	// nodes has each level in turn, from the leaves to the root. The odd one out of a level goes up as it
	// is, so three leaves give a, b, c, then ab, c, then abc.
	nodes []tlog.Hash
}

// SignTree signs one or more leaves. It appends to their slice, which it keeps.
func SignTree(s Signer, leaves []tlog.Hash) Tree {
	nodes := slices.Grow(leaves, len(leaves)+maxPath)
	for level := nodes; len(level) > 1; {
		next := len(nodes)
		for ; len(level) > 1; level = level[2:] {
			nodes = append(nodes, parent(level[0], level[1]))
		}
		nodes = append(nodes, level...)
		level = nodes[next:]
	}
	var buf [128]byte
	return Tree{Signature: s.sign(appendRoot(buf[:0], nodes[len(nodes)-1])), leaves: len(leaves), nodes: nodes}
}

// Path is the path of leaf number i.
func (t *Tree) Path(i int) string {
	var raw [maxPath * tlog.HashSize]byte
	path := raw[:0]
	for nodes, width := t.nodes, t.leaves; width > 1; nodes, width, i = nodes[width:], (width+1)/2, i/2 {
		if sibling := i ^ 1; sibling < width {
			path = append(path, nodes[sibling][:]...)
		}
	}
	var text [2 * len(raw)]byte
	return string(base64.RawURLEncoding.AppendEncode(text[:0], path))
}
