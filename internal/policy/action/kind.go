package action

import "slices"

// Kind is the sort of thing that an action touches.
type Kind uint8

// The kinds.
const (
	File Kind = iota
	Process
	Package
	Network
	Device
	CredentialUse
	Transaction
	Administrative
)

// KindNames lists each Kind's name, in order.
var KindNames = [...]string{
	"file", "process", "package", "network", "device", "credential_use", "transaction", "administrative",
}

// ParseKind returns the kind of that name.
func ParseKind(name string) (Kind, bool) {
	i := slices.Index(KindNames[:], name)
	return Kind(max(i, 0)), i >= 0
}

func (k Kind) String() string { return KindNames[k] }

// Kinds is a set of kinds.
type Kinds uint8

// Has reports whether k is in the set.
func (s Kinds) Has(k Kind) bool { return s&(1<<k) != 0 }

// With returns the set with k added.
func (s Kinds) With(k Kind) Kinds { return s | 1<<k }
