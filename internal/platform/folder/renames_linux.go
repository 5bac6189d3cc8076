package folder

import (
	"encoding/binary"
	"strings"
	"syscall"
)

// renames knows which names of a directory were last changed by a rename. A file's times cannot say:
// creating a file, writing it and renaming it can all fall within one tick of the kernel's clock.
// A nil one knows of none.
type renames struct {
	inotify, watch int
	names          map[string]bool
}

func openRenames() *renames {
	fd, err := syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &renames{inotify: fd, watch: -1, names: map[string]bool{}}
}

func (r *renames) close() {
	if r != nil {
		_ = syscall.Close(r.inotify) // nothing was written
		r.inotify = -1
	}
}

// follow watches whichever directory is at that path now.
func (r *renames) follow(dir string) {
	if r == nil {
		return
	}
	const events = syscall.IN_MOVE | syscall.IN_CREATE | syscall.IN_MODIFY | syscall.IN_DELETE
	if watch, _ := syscall.InotifyAddWatch(r.inotify, dir, events); watch != r.watch { // -1 if it failed
		_, _ = syscall.InotifyRmWatch(r.inotify, uint32(r.watch)) // a deleted directory's is gone already
		r.watch = watch
		clear(r.names)
	}
	r.drain()
}

// take reports a rename, and forgets it: a later write through a link leaves no event here.
func (r *renames) take(name string) bool {
	if r == nil {
		return false
	}
	r.drain()
	defer delete(r.names, name)
	return r.names[name]
}

func (r *renames) drain() {
	var buffer [4096]byte
	for {
		n, err := syscall.Read(r.inotify, buffer[:])
		if err != nil || n == 0 {
			return
		}
		for rest := buffer[:n]; len(rest) > 0; {
			// An event is four 32-bit numbers (watch, mask, cookie, length of the name), then the padded name.
			watch, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := syscall.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name := strings.TrimRight(string(rest[syscall.SizeofInotifyEvent:end]), "\x00")
			rest = rest[end:]
			switch {
			case mask&syscall.IN_Q_OVERFLOW != 0:
				clear(r.names)
			case int(watch) == r.watch && mask&syscall.IN_MOVED_TO != 0:
				r.names[name] = true
			default:
				delete(r.names, name)
			}
		}
	}
}
