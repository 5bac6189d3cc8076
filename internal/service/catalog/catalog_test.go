package catalog_test

import (
	"log/slog"
	"testing"

	"github.com/writ/writ/internal/policy/starter"
	"github.com/writ/writ/internal/service/catalog"
)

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
