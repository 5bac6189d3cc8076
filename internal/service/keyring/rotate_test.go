package keyring

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// state reloads, and gives the accepted generations with the one that signs at that time, and any fault.
func state(r *Ring, at time.Time) (keys, fault string) {
	if err := r.Reload(); err != nil {
		fault = err.Error()
	}
	var ids []int
	for _, set := range r.Keys().Sets {
		ids = append(ids, set.ID)
	}
	if set := r.Keys().Signing(at); set != nil {
		return fmt.Sprint(ids, set.ID), fault
	}
	return "none", fault
}

func want(t *testing.T, r *Ring, at time.Time, keys, fault string) {
	t.Helper()
	if gotKeys, got := state(r, at); gotKeys != keys || !strings.Contains(got, fault) || fault == "" && got != "" {
		t.Errorf("got %s and %q, want %s and %q", gotKeys, got, keys, fault)
	}
}

func revoke(dataDir, id string) {
	_, _, err := Revoke(dataDir, id, time.Now())
	must(0, err)
}

func TestAGenerationIsAcceptedAtOnceAndSignsLater(t *testing.T) {
	data, now := t.TempDir(), time.Now()
	r := must(Open(data))
	must(Rotate(data, now.Add(time.Hour)))
	want(t, r, now.Add(time.Minute), "[1 2] 1", "")
	want(t, r, now.Add(time.Hour), "[1 2] 2", "")
	want(t, r, now.Add(-time.Hour), "[1 2] 1", "")
	for range 9 {
		must(Rotate(data, now))
	}
	want(t, r, now, "[1 2 3 4 5 6 7 8 9 10 11] 11", "")
}

func TestRevokingLeavesAKeyAndNoSecret(t *testing.T) {
	data := t.TempDir()
	r := must(Open(data))
	first := r.Keys().Sets[0]
	revoke(data, first.Kid())
	revoke(data, "1")
	want(t, r, time.Now(), "[2] 2", "")
	if file := string(must(os.ReadFile(path(dir(data), 1)))); strings.Contains(file, "seed") || strings.Contains(file, "secret") {
		t.Error("a revoked file holds secrets")
	}
	if got := must(Open(data)).Keys().Fingerprints; got[0] != first.Fingerprint {
		t.Errorf("a store that knows only the revoked generation would refuse %v", got)
	}
	must(Rotate(data, time.Now()))
	revoke(data, "3")
	want(t, r, time.Now(), "[2 4] 4", "")
	revoke(data, "2")
	want(t, r, time.Now(), "[4] 4", "")
}

func TestFaultsAtReloadFailClosed(t *testing.T) {
	data := t.TempDir()
	r, file := must(Open(data)), path(dir(data), 1)
	good := must(os.ReadFile(file))
	write := func(content []byte) { must(0, os.WriteFile(file, content, 0o600)) }

	write(good[:40])
	want(t, r, time.Now(), "none", "1.json: the key file is damaged")
	must(0, os.RemoveAll(dir(data)))
	want(t, r, time.Now(), "none", "no key to sign with")
	must(Open(data))
	want(t, r, time.Now(), "none", "none of the generations")
	write(good)
	want(t, r, time.Now(), "[1] 1", "")

	must(Rotate(data, time.Now()))
	want(t, r, time.Now(), "[1 2] 2", "")
	must(0, os.Remove(file))
	want(t, r, time.Now(), "[2] 2", "generation 1 is out of use")
	want(t, must(Open(data)), time.Now(), "[2] 2", "")
	write(good)
	revoke(data, "1")
	want(t, r, time.Now(), "[2] 2", "")
	write(good)
	want(t, r, time.Now(), "[2] 2", "were revoked")
}

func TestAMountedSecretIsFollowedAcrossASwap(t *testing.T) {
	source, data := t.TempDir(), t.TempDir()
	must(Open(source))
	mount := func(version string) {
		must(0, os.CopyFS(filepath.Join(dir(data), version), os.DirFS(dir(source))))
		must(0, os.Symlink(version, filepath.Join(dir(data), "..new")))
		must(0, os.Rename(filepath.Join(dir(data), "..new"), filepath.Join(dir(data), "..data")))
	}
	link := func(id int) { must(0, os.Symlink(path("..data", id), path(dir(data), id))) }
	mount("..a")
	link(1)
	r := must(Open(data))
	revoke(source, "1")
	mount("..b")
	link(2)
	want(t, r, time.Now(), "[2] 2", "")
}

func FuzzParse(f *testing.F) {
	data := f.TempDir()
	must(Open(data))
	revoke(data, "1")
	f.Add(must(os.ReadFile(path(dir(data), 1))))
	f.Add(must(os.ReadFile(path(dir(data), 2))))
	f.Fuzz(func(t *testing.T, content []byte) {
		if set, err := parse(1, content); err == nil && set.Revoked() != (set.Token.Secret == nil) {
			t.Error("a generation must have secrets exactly if it is not revoked")
		}
	})
}
