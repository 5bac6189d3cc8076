package cli

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/passkey/passkeytest"
	"github.com/writ/writ/internal/service"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/store/locate"
)

func TestExamplesInviteUntilThereIsAPasskey(t *testing.T) {
	const site = "http://localhost:8750"
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	c := serveCmd{dataFlag: dataFlag{t.TempDir()}}
	invitation := func() string {
		var out strings.Builder
		c.suggestPages(t.Context(), &out, site)
		_, secret, _ := strings.Cut(out.String(), site+"/approvals/enrol#")
		return strings.TrimSpace(secret)
	}
	check(installExamples(c.Data))
	first, second := invitation(), invitation()
	if first == "" || first == second {
		t.Fatal("each run must print a fresh invitation")
	}

	keys, err := keyring.Open(c.Data)
	check(err)
	db, err := locate.Open(t.Context(), locate.Default(c.Data))
	check(err)
	defer db.Close()
	svc := service.New(service.Config{
		Principals: identity.NewRegistry(c.Data, slog.New(slog.DiscardHandler)), Keys: keys, Store: db, Now: time.Now, PublicURL: site,
	})
	_, ceremony, err := svc.SignIn().BeginEnrolment(t.Context(), second)
	check(err)
	_, err = svc.SignIn().FinishEnrolment(t.Context(), second, ceremony.State, passkeytest.New(site).Create(ceremony.Options))
	check(err)
	if invitation() != "" {
		t.Error("an approver with a passkey was invited again")
	}
}
