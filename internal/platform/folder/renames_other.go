//go:build !linux

package folder

// renames knows of no rename on this system, so a renamed file waits as a written one does.
type renames struct{}

func openRenames() *renames { return nil }

func (*renames) close() {}

func (*renames) follow(string) {}

func (*renames) take(string) bool { return false }
