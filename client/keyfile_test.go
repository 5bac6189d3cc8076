package client_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/client"
	"github.com/writ/writ/server/servertest"
)

const lookUps = `{"schema_version":"writ-1","mandate_id":"m","purpose":"A test.","default":"deny",
	"clauses":[{"id":"all","effect":"permit","match":{"kind":["administrative"]}}]}`

func TestAKeyFileIsFollowed(t *testing.T) {
	t.Parallel()
	s, dir := servertest.Start(t, lookUps), t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	do := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	do(os.Symlink("old", at("key")))
	do(os.Symlink("new", at("next")))
	do(os.WriteFile(at("new"), []byte("\ufeff"+s.CallerKey+"\r\n"), 0o600))
	time.AfterFunc(20*time.Millisecond, func() { do(os.WriteFile(at("old"), []byte("writ_stale"), 0o600)) })
	c, err := client.Dial(client.Config{Addr: s.Addr, Key: s.CallerKey, KeyFile: at("key")})
	if err != nil {
		t.Fatal("a file that was being written at the start:", err)
	}
	defer c.Close()
	want := func(when string, permitted bool) {
		t.Helper()
		if d := c.Check(t.Context(), "m", deletion("users/1")); d.Permitted() != permitted {
			t.Fatalf("%s: %v", when, d.Err())
		}
	}
	want("with a stale key", false)

	do(os.WriteFile(at("old"), nil, 0o600))
	time.AfterFunc(50*time.Millisecond, func() { do(os.Rename(at("next"), at("key"))) })
	want("during a renewal, when the last key is stale", true)

	do(os.Remove(at("key")))
	want("with the file gone", true)
}

func TestNoErrorShowsAKeyOrToken(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("WRIT_KEY", "")
	if err := os.WriteFile("two", []byte("hunter22 hunter22"), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, cause := range map[string]string{"two": "a space", "eyJhunter22": "looks like a key"} {
		t.Setenv("WRIT_KEY_FILE", path)
		_, err := client.Dial(client.Config{})
		if text := fmt.Sprint(err); !strings.Contains(text, cause) || strings.Contains(text, "hunter22") {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	if text := fmt.Sprint(client.WithUserToken(context.Background(), "hunter22")); strings.Contains(text, "hunter22") {
		t.Error(text)
	}
}
