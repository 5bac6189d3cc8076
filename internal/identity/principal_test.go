package identity

import (
	"log/slog"
	"os"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestAddRefuses(t *testing.T) {
	dir := t.TempDir()
	must(Add(dir, Principal{Name: "jos\u00e9", Role: Caller}))
	for _, p := range []Principal{
		{Name: "jose\u0301", Role: Approver}, {Name: "../x", Role: Caller}, {Role: Caller}, {Name: strings.Repeat("x", 61), Role: Caller},
		{Name: "x\n", Role: Caller}, {Name: "x", Role: "root"},
		{Name: "x", Role: Auditor, Mandates: []string{"m"}}, {Name: "x", Role: Caller, Mandates: []string{" "}},
	} {
		if _, err := Add(dir, p); err == nil {
			t.Errorf("added %+v", p)
		}
	}
	if all := must(List(dir)); len(all) != 1 || all[0].Role != Caller {
		t.Errorf("got %+v", all)
	}
}

func TestANameUsedAgainIsAnotherPrincipal(t *testing.T) {
	dir := t.TempDir()
	r := NewRegistry(dir, slog.New(slog.DiscardHandler))
	key := must(Add(dir, Principal{Name: "ann", Role: Approver}))
	old := r.ByKey(key)
	if old == nil || strings.Contains(string(must(os.ReadFile(path(dir, "ann")))), key) {
		t.Fatal("a new key must work at once, and not be stored")
	}
	must(0, Remove(dir, "ann"))
	if r.ByKey(must(Add(dir, Principal{Name: "ann", Role: Approver}))) == nil || r.ByKey(key) != nil || r.Current("ann", old.ID) != nil {
		t.Error("the new principal must replace the old")
	}
}

func TestEditedFiles(t *testing.T) {
	for name, c := range map[string]struct {
		file, prefix, old, with string
		opens                   bool
	}{
		"BOM and CRLF":       {"ann", "\ufeff", "\n", "\r\n", true},
		"unknown field":      {"ann", "", `"id"`, `"x":1,"id"`, false},
		"two roles":          {"ann", "", `"id"`, `"role":"approver","id"`, false},
		"another's name":     {"ann", "", `"ann"`, `"bo"`, false},
		"copy with same key": {"bo", "", `"ann"`, `"bo"`, false},
	} {
		dir := t.TempDir()
		key := must(Add(dir, Principal{Name: "ann", Role: Caller}))
		r := NewRegistry(dir, slog.New(slog.DiscardHandler))
		text := c.prefix + strings.ReplaceAll(string(must(os.ReadFile(path(dir, "ann")))), c.old, c.with)
		must(0, os.WriteFile(path(dir, c.file), []byte(text), 0o600))
		if r.Reload(); (r.ByKey(key) != nil) != c.opens {
			t.Errorf("%s: want the key to open: %v", name, c.opens)
		}
	}
}

func TestHoldsMandatesGivenInAnyOrder(t *testing.T) {
	dir, mandates := t.TempDir(), []string{"z", "b", "y", "a"}
	key := must(Add(dir, Principal{Name: "tool", Role: Caller, Mandates: mandates}))
	who := NewRegistry(dir, slog.New(slog.DiscardHandler)).ByKey(key)
	for _, id := range mandates {
		if !who.Holds(id) || who.Holds(id+"x") {
			t.Errorf("wrong about %q", id)
		}
	}
}
