package catalog

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// followed is a catalog that started with the mandates a and b, each with the purpose "old".
type followed struct {
	*Catalog
	t   *testing.T
	log strings.Builder
}

func text(id, purpose string) string {
	return fmt.Sprintf("schema_version: writ-1\nmandate_id: %s\npurpose: %s\ndefault: deny\n"+
		"clauses: [{id: c, effect: permit, match: {kind: [file], verb: [read]}}]\n", id, purpose)
}

func follow(t *testing.T, keep bool, test func(*followed)) {
	synctest.Test(t, func(t *testing.T) {
		cfg, f := Config{Dir: t.TempDir(), KeepLastValid: keep}, &followed{t: t}
		cfg.Log = slog.New(slog.NewTextHandler(&f.log, nil))
		f.Catalog = &Catalog{cfg: cfg}
		f.write("b", text("b", "old"))
		f.write("a", text("a", "half"))
		time.AfterFunc(1300*time.Millisecond, func() { _ = os.WriteFile(cfg.Dir+"/a.yaml", []byte(text("a", "old")), 0o600) })
		var err error
		f.Catalog, err = Follow(t.Context(), cfg)
		f.do(err)
		defer f.Close()
		f.after(0, "old", "old")
		test(f)
	})
}

func (f *followed) do(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *followed) path(name string) string { return filepath.Join(f.cfg.Dir, name+".yaml") }

func (f *followed) write(name, text string) { f.do(os.WriteFile(f.path(name), []byte(text), 0o600)) }

// after polls that many times, and wants those purposes of a and b.
func (f *followed) after(polls int, want ...string) {
	f.t.Helper()
	for range polls {
		time.Sleep(time.Second)
		f.Poll()
	}
	var got []string
	for _, id := range []string{"a", "b"} {
		switch entry := f.Status().Mandates[id]; {
		case f.Get(id) == nil:
			got = append(got, "unknown")
		case !f.Get(id).Valid():
			got = append(got, "error")
		case entry.Kept != "":
			got = append(got, "kept "+entry.Policy.Mandate().Purpose)
		default:
			got = append(got, entry.Policy.Mandate().Purpose)
		}
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("got %q, want %q\n%s", got, want, &f.log)
	}
}

func TestASlowCompileDelaysNothingElse(t *testing.T) {
	for keep, meanwhile := range map[bool]string{false: "error", true: "kept old"} {
		follow(t, keep, func(f *followed) {
			for range largeAtOnce { // No large file can finish until a turn is given back.
				f.large <- struct{}{}
			}
			padding := "#" + strings.Repeat("x", largeBytes)
			f.write("a", text("a", "large")+padding)
			f.write("b", text("b", "new"))
			f.after(3, "old", "new")
			f.do(os.Remove(f.path("b")))
			f.after(1, meanwhile, "unknown")
			if pending := f.Status().Pending; !slices.Equal(pending, []string{"a.yaml"}) {
				f.t.Errorf("pending: %q", pending)
			}

			f.write("a", text("a", "small"))
			f.write("b", text("b", "large")+padding)
			f.after(3, "small", "unknown")
			f.do(os.Remove(f.path("b")))
			f.write("a", text("a", "larger")+padding)
			f.after(4, strings.Replace(meanwhile, "old", "small", 1), "unknown")
			<-f.large
			f.after(1, "larger", "unknown")
		})
	}
}

func TestTheLastValidVersionNeverOutlivesARemoval(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(*followed)
		want string
	}{
		"mended":  {func(f *followed) { f.write("a", text("a", "new")) }, "new"},
		"removed": {func(f *followed) { f.do(os.Remove(f.path("a"))) }, "unknown"},
		"removed, then back and invalid": {func(f *followed) {
			f.do(os.Remove(f.path("a")))
			f.after(1, "unknown", "old")
			f.write("a", "{")
		}, "error"},
		"a link to nothing": {func(f *followed) {
			f.do(errors.Join(os.Remove(f.path("a")), os.Symlink("nothing", f.path("a"))))
		}, "error"},
		"another mandate, also invalid": {func(f *followed) { f.write("a", text("c", "new")+"typo: 1\n") }, "unknown"},
		"a second file with its id":     {func(f *followed) { f.write("c", text("a", "new")) }, "error"},
	} {
		t.Run(name, func(t *testing.T) {
			follow(t, true, func(f *followed) {
				for _, invalid := range []string{text("a", "new") + "typo: 1\n", "{", "\xff"} {
					f.write("a", invalid)
					f.after(9, "kept old", "old")
				}
				if strings.Count(f.log.String(), `level=ERROR msg="mandate is invalid, and its last valid version`) != 3 {
					t.Error(&f.log)
				}
				c.end(f)
				f.after(3, c.want, "old")
				if f.Get("c") != nil && f.Get("c").Valid() {
					t.Error("the old version answers under another id")
				}
			})
		})
	}
}

func TestAFolderThatGoesIsLoggedOnce(t *testing.T) {
	follow(t, true, func(f *followed) {
		f.do(os.RemoveAll(f.cfg.Dir))
		f.after(5, "unknown", "unknown")
		if f.Status().Fault == nil || strings.Count(f.log.String(), "folder cannot be read") != 1 {
			t.Error(&f.log)
		}
	})
}
