package sqlite

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pressly/goose/v3"
)

func TestTheFirstReleasesOutboxIsKeptAndFenced(t *testing.T) {
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "writ.db")
	db, err := sql.Open("sqlite3", "file:"+path)
	check(nil, err)
	defer db.Close()
	first, err := goose.NewProvider(goose.DialectSQLite3, db, os.DirFS("migrations"))
	check(nil, err)
	check(first.UpTo(ctx, 1))
	check(db.ExecContext(ctx, `INSERT INTO outbox VALUES ('msg_A', 'req_A', 'ops', 3, 7)`))

	s, err := Open(ctx, path)
	check(nil, err)
	defer s.Close()
	n, err := s.View(ctx).NextNotification("ops")
	if err != nil || n == nil || n.ID != "msg_A" || n.RequestID != "req_A" || n.Event != "approval.requested" ||
		n.Attempts != 3 || n.Due.UnixMicro() != 7 {
		t.Errorf("got %+v, %v", n, err)
	}
	for _, write := range []string{`UPDATE outbox SET attempts = 4`, `DELETE FROM outbox`} {
		if _, err := db.ExecContext(ctx, write); err == nil || !strings.Contains(err.Error(), "upgrade this server") {
			t.Errorf("%s: got %v", write, err)
		}
	}
}
