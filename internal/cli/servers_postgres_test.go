//go:build postgres

package cli_test

import (
	"testing"

	"github.com/writ/writ/internal/store/postgres/pgtest"
)

func TestPostgresFreezeCountsServers(t *testing.T) {
	t.Parallel()
	testFreezeCountsServers(t, pgtest.Start(t).NewDatabase(t))
}
