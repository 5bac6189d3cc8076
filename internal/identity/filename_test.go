package identity

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestEveryFileCanBeAKeyOfASecret(t *testing.T) {
	data, secretKey := t.TempDir(), regexp.MustCompile(`^[\w][-.\w]{0,252}$`)
	names := []string{"a_b", "a@b", "a+b", "a\u00e9b", "a.b-c", "ana@example.com", "山田", "田中", strings.Repeat("𠮷", 60)}
	for _, name := range names {
		must(Add(data, Principal{Name: name, Role: Approver}))
	}
	for _, entry := range must(os.ReadDir(dir(data))) {
		if !secretKey.MatchString(entry.Name()) {
			t.Errorf("%q cannot be a key", entry.Name())
		}
	}
	if fileName("a_b") != "a_b.json" || len(must(List(data))) != len(names) {
		t.Error("plain names must keep their files, and all must be listed")
	}
	for _, name := range names {
		must(Invite(data, name, time.Now()))
		must(0, Remove(data, name))
	}
	if left := must(List(data)); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

func TestFilesNamedAsTheFirstReleaseDid(t *testing.T) {
	for name, file := range map[string]string{"ana@example.com": "ana@example.com.json", "jos\u00e9": "jose\u0301.json"} {
		data := t.TempDir()
		key, file := must(Add(data, Principal{Name: name, Role: Approver})), filepath.Join(dir(data), file)
		must(0, os.Rename(path(data, name), file))
		if _, err := Add(data, Principal{Name: name, Role: Caller}); err == nil {
			t.Errorf("%s was added twice", name)
		}
		invitation := must(Invite(data, name, time.Now()))
		r := NewRegistry(data, slog.New(slog.DiscardHandler))
		if r.ByKey(key) == nil || r.ByInvitation(invitation) == nil || len(must(List(data))) != 1 {
			t.Errorf("%s is not loaded", name)
		}

		namesake := Principal{Name: name, ID: "other", Role: Approver}
		must(0, namesake.save(path(data, name), func(path string, content []byte) error { return os.WriteFile(path, content, 0o600) }))
		if r.Reload(); r.ByKey(key) != nil || r.Current(name, "other") != nil {
			t.Errorf("%s has two files, and is let in", name)
		}
		must(0, Remove(data, name))
		if left := must(filesOf(data, name)); len(left) > 0 {
			t.Errorf("left: %q", left)
		}
	}
}

func TestAPrincipalOutlastsAnEditInPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		data := t.TempDir()
		key := must(Add(data, Principal{Name: "tool", Role: Caller, Mandates: []string{"old"}}))
		r := NewRegistry(data, slog.New(slog.DiscardHandler))
		edited := bytes.Replace(must(os.ReadFile(path(data, "tool"))), []byte(`"old"`), []byte(`"new"`), 1)
		for _, content := range [][]byte{nil, edited[:20], edited} {
			must(0, os.WriteFile(path(data, "tool"), content, 0o600))
			for range 2 {
				r.Poll()
				if r.ByKey("a stranger's"); r.ByKey(key) == nil || !r.ByKey(key).Holds("old") {
					t.Fatalf("%q was taken before it stood still", content)
				}
				time.Sleep(time.Second)
			}
		}
		if r.Poll(); !r.ByKey(key).Holds("new") {
			t.Error("the edit was not taken")
		}
	})
}
