package catalog_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/service/catalog"
)

func TestWarningsAreLoggedOnceAndBounded(t *testing.T) {
	var log strings.Builder
	dir := t.TempDir()
	c, err := catalog.Open(dir, slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	text := strings.Replace(string(starter.Mandate(starter.Sandbox)), "read, ", strings.Repeat("“read”, ", 12), 1)
	for _, version := range []string{text, text + "# A comment makes no new version.\n"} {
		if err := os.WriteFile(filepath.Join(dir, "m.yaml"), []byte(version), 0o600); err != nil {
			t.Fatal(err)
		}
		c.Reload()
	}
	if strings.Count(log.String(), "code=pasted_text") != 10 || strings.Count(log.String(), "more=2") != 1 {
		t.Error(log.String())
	}
}

func TestTestFilesAreNotMandates(t *testing.T) {
	c, err := catalog.Open("../../policy/starter/files", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range starter.IDs() {
		if c.Get(id) == nil || c.Get(id+".test") != nil {
			t.Errorf("%s must be loaded, and its tests must not", id)
		}
	}
}
