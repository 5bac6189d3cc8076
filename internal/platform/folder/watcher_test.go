//go:build unix

package folder

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// polled is a folder with the file "m", which holds "old".
type polled struct {
	Watcher[string]
	t *testing.T
}

// inBubble runs a test under a clock that is decades behind the file system's.
func inBubble(t *testing.T, test func(*polled)) {
	synctest.Test(t, func(t *testing.T) {
		p := &polled{t: t}
		p.Watcher = Watcher[string]{Dir: t.TempDir(), MaxBytes: 99, Wants: func(string) bool { return true },
			Load: func(_ string, content []byte, err error, _ string) string {
				if err != nil {
					return "error"
				}
				return string(content)
			}}
		p.write("m", "old")
		test(p)
	})
}

func (p *polled) do(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *polled) path(name string) string { return filepath.Join(p.Dir, name) }

func (p *polled) write(name, text string) { p.do(os.WriteFile(p.path(name), []byte(text), 0o600)) }

// see polls once a second, and wants "m" to have each value in turn.
func (p *polled) see(values ...string) {
	p.t.Helper()
	for i, want := range values {
		time.Sleep(time.Second)
		if _, err := p.Poll(); err != nil || p.Values()["m"] != want {
			p.t.Fatalf("at poll %d: got %v, %v, want %q", i+1, p.Values(), err, want)
		}
	}
}

func TestAHalfWrittenFileIsNeverLoaded(t *testing.T) {
	for name, before := range map[string]func(*polled){
		"in place":           func(*polled) {},
		"after a removal":    func(p *polled) { p.do(os.Remove(p.path("m"))) },
		"after a backup":     func(p *polled) { p.do(os.Rename(p.path("m"), p.path(".m~"))) },
		"on top of a rename": func(p *polled) { p.do(Replace(p.path("m"), []byte("brief"))) },
	} {
		for clock, skew := range map[string]time.Duration{"behind": -time.Hour, "ahead": time.Hour} {
			t.Run(name+", with a file system "+clock, func(t *testing.T) {
				inBubble(t, func(p *polled) {
					defer p.NoticeRenames()()
					p.see("", "", "old")
					before(p)
					for _, text := range []string{"permit", "permit up", "permit up to 5"} {
						p.write("m", text)
						p.do(os.Chtimes(p.path("m"), time.Time{}, time.Now().Add(skew)))
						p.see("old", "old")
					}
					p.see("permit up to 5")
				})
			})
		}
	}
}

func TestOnlyTheFirstPollTrustsAFilesTime(t *testing.T) {
	inBubble(t, func(p *polled) {
		backdate := func() { p.do(os.Chtimes(p.path("m"), time.Time{}, time.Now().Add(-time.Hour))) }
		backdate()
		p.see("old")
		p.do(os.Remove(p.path("m")))
		p.see("")
		p.write("m", "new")
		backdate()
		p.see("", "", "new")
	})
}

func TestARenameIsTakenAtOnce(t *testing.T) {
	inBubble(t, func(p *polled) {
		defer p.NoticeRenames()()
		p.see("", "", "old")
		p.do(Replace(p.path("m"), []byte("new")))
		if runtime.GOOS != "linux" {
			p.see("old", "old")
		}
		p.see("new")
		for _, version := range []string{"..1", "..2"} {
			p.write(version, version)
			p.do(errors.Join(os.Symlink(version, p.path("..next")), os.Rename(p.path("..next"), p.path("..data"))))
			if version == "..1" {
				p.do(errors.Join(os.Remove(p.path("m")), os.Symlink("..data", p.path("m"))))
			}
			p.see(version)
		}
		p.write("..2", "through the link")
		p.see("..2", "..2", "through the link")
	})
}

func TestAFileThatNeverStandsStillLosesItsOldVersion(t *testing.T) {
	inBubble(t, func(p *polled) {
		p.see("", "", "old")
		text := ""
		for range giveUpAfter / time.Second {
			text += "x"
			p.write("m", text)
			p.see("old")
		}
		p.write("m", "last")
		p.see("error", "error", "last")
	})
}

func TestOutOfDescriptors(t *testing.T) {
	inBubble(t, func(p *polled) {
		p.write("removed", "old")
		p.write("changed", "old")
		p.see("", "", "old")
		p.write("changed", "newer")
		p.write("added", "new")
		p.do(os.Remove(p.path("removed")))

		var usual syscall.Rlimit
		p.do(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
		p.do(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: usual.Max}))
		_, err := p.Scan()
		_, firstErr := (&Watcher[string]{Dir: p.Dir}).Scan()
		p.do(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual))
		want := map[string]string{"m": "old", "changed": "error"}
		if err != nil || !errors.Is(p.Hitch(), syscall.EMFILE) || !maps.Equal(p.Values(), want) {
			p.t.Errorf("got %v, %v, %v", p.Values(), err, p.Hitch())
		}
		if !errors.Is(firstErr, syscall.EMFILE) {
			p.t.Errorf("a first scan must not pass for an empty folder: %v", firstErr)
		}

		_, err = p.Scan()
		want = map[string]string{"m": "old", "changed": "newer", "added": "new"}
		if err != nil || p.Hitch() != nil || !maps.Equal(p.Values(), want) {
			p.t.Errorf("afterwards: got %v, %v, %v", p.Values(), err, p.Hitch())
		}
	})
}
