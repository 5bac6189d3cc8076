package store

import "fmt"

// version is the number of the latest migration that changed what stored data means, as far as this
// code knows. It is held against the store's needs_version at every write, and against a record's.
//
// A migration that older servers must not write after ends with
//
//	UPDATE log_state SET needs_version = N;
//
// where N is its number, and raises this constant to N. Those servers go on reading, and so on checking.
const version = 7

func (h Head) writable() error {
	if h.needsVersion > version {
		return unavailable(fmt.Errorf("a newer version of Writ has migrated the store to version %d, and this one "+
			"writes up to %d: upgrade this server", h.needsVersion, version))
	}
	return nil
}

// openFence lets this transaction past the triggers by which SQLite keeps out the first release, which
// knows nothing of needs_version. closeFence comes before the commit, so no other connection sees it open.
func (b *batch) openFence() {
	if b.backend.Lock == "" {
		b.queue(`UPDATE log_state SET writing = 1`)
	}
}

func (b *batch) closeFence() {
	if b.backend.Lock == "" {
		b.queue(`UPDATE log_state SET writing = 0`)
	}
}
