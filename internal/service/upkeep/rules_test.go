package upkeep

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ/writ/internal/identity"
	"github.com/writ/writ/internal/identity/issuer"
	"github.com/writ/writ/internal/identity/issuer/issuertest"
	"github.com/writ/writ/internal/service/catalog"
	"github.com/writ/writ/internal/service/keyring"
	"github.com/writ/writ/internal/service/telemetry"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
	"github.com/writ/writ/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fleet is replicas that share a store and a data directory. Each has its own copy of one mandate, in a version that
// a letter names. Their upkeep runs only when a test says so.
type fleet struct {
	t             *testing.T
	address, data string
	db            *store.Store
	running       []*replica
	// letters are by digest, and seen is how many changes the test has looked at.
	letters map[string]string
	seen    int64
}

type replica struct {
	*Keeper
	fleet *fleet
	dir   string
}

// newFleet has that many replicas with version A, and has looked at what they logged.
func newFleet(t *testing.T, replicas int) *fleet {
	t.Parallel()
	f := &fleet{t: t, address: storetest.Address(t), data: t.TempDir(), letters: map[string]string{}}
	f.db = storetest.Open(t, f.address)
	f.trust("[]")
	for range replicas {
		f.start("A")
	}
	f.logged("added keys 1, added A")
	return f
}

func (f *fleet) trust(issuers string) {
	must(0, os.WriteFile(filepath.Join(f.data, "issuers.yaml"), []byte("issuers: "+issuers), 0o600))
}

func (f *fleet) start(letter string) *replica {
	log, r := slog.New(slog.DiscardHandler), &replica{fleet: f, dir: f.t.TempDir()}
	issuers := must(issuer.Open(filepath.Join(f.data, "issuers.yaml"), log, time.Now))
	f.t.Cleanup(issuers.Close)
	r.Keeper = New(Config{
		Principals: identity.NewRegistryWith(issuers, f.data, log), Mandates: must(catalog.Open(r.dir, log)),
		Keys: must(keyring.Open(f.data)), Store: f.db, Metrics: telemetry.NewMetrics(), Log: log, Now: time.Now,
	})
	r.load(letter)
	site := must(locate.Site(f.address))
	f.t.Cleanup(func() { site.Close() })
	r.Attend(f.t.Context(), site)
	f.running = append(f.running, r)
	return r
}

func (r *replica) stop() {
	f := r.fleet
	must(0, r.site.Close())
	f.running = slices.DeleteFunc(f.running, func(other *replica) bool { return other == r })
	site := must(locate.Site(f.address))
	defer site.Close()
	for len(must(site.Servers(f.t.Context()))) > len(f.running) { // PostgreSQL ends a session a moment later
		time.Sleep(time.Millisecond)
	}
}

// load puts a version in effect. "!" is an invalid one.
func (r *replica) load(letter string) {
	text := fmt.Sprintf(`
schema_version: writ-1
mandate_id: m
purpose: "%s"
default: deny
clauses: [{id: c, effect: permit, match: {kind: [file], verb: [read]}}]`, strings.Trim(letter, "!"))
	must(0, os.WriteFile(filepath.Join(r.dir, "m.yaml"), []byte(text), 0o600))
	r.cfg.Mandates.Reload()
	if p := r.cfg.Mandates.Get("m"); p.Valid() {
		r.fleet.letters[p.Digest()] = letter
	}
}

func (r *replica) see(letters ...string) {
	for _, letter := range letters {
		r.load(letter)
		r.NoteRules()
	}
}

// logged lets the replicas run until they have had every chance to settle, and wants those changes since it last looked.
func (f *fleet) logged(want string) {
	f.t.Helper()
	for range 2*agreeFor + 1 {
		for _, r := range f.running {
			must(0, r.recordRules(f.t.Context()))
		}
	}
	var got []string
	for _, c := range must(f.db.View(f.t.Context()).RuleChanges(f.seen)) {
		_, digest, _ := strings.Cut(strings.TrimSuffix(string(c.Settings), `"}`), `{"digest":"`)
		what := cmp.Or(f.letters[digest], c.Rule+" "+c.Name)
		got, f.seen = append(got, strings.TrimSpace(strings.TrimPrefix(c.Event, "rule_")+" "+what+" "+c.Reason)), c.Number+1
	}
	if strings.Join(got, ", ") != want {
		f.t.Errorf("the log gained %q, want %q", strings.Join(got, ", "), want)
	}
}

func TestAChangeIsLoggedOnceAndARestartNever(t *testing.T) {
	f := newFleet(t, 3)
	for _, letter := range []string{"B", "A", "B"} {
		for _, r := range f.running {
			r.see(letter)
		}
		f.logged("changed " + letter)
	}
	for range 3 {
		f.running[0].stop()
	}
	r := f.start("B")
	f.logged("")
	r.see("!")
	f.logged("removed mandate m invalid")
	r.see("B")
	f.logged("added B")
}

func TestAReplicaThatLagsRepeatsNothing(t *testing.T) {
	f := newFleet(t, 2)
	f.running[0].see("B", "C")
	f.logged("changed B, changed C")
	for _, letter := range []string{"B", "C"} {
		f.running[1].see(letter)
		f.logged("")
	}
	// What it never saw does not hide its own change later.
	f.running[0].see("D", "C")
	f.logged("changed D, changed C")
	f.running[1].see("D", "C")
	f.logged("changed D, changed C")
}

func TestARollingDeployIsOneEntry(t *testing.T) {
	f := newFleet(t, 2)
	f.start("B")
	f.logged("changed B")
	f.running[0].stop()
	restarted := f.start("A")
	f.logged("")
	f.running[0].stop()
	restarted.stop()
	f.logged("")
}

func TestTheEndOfATrialIsLogged(t *testing.T) {
	f := newFleet(t, 2)
	trial := f.start("B")
	f.logged("changed B")
	trial.stop()
	f.logged("changed A")
}

func TestChangesWaitForAStoreThatIsDown(t *testing.T) {
	f := newFleet(t, 2)
	storetest.WithBrokenLog(t, f.address, func() {
		for _, r := range f.running {
			for _, letter := range []string{"B", "A", "C"} {
				if r.see(letter); r.recordRules(t.Context()) == nil {
					t.Error("the store took a write")
				}
			}
		}
	})
	back := time.Now()
	f.logged("changed B, changed A, changed C")
	if last := must(f.db.View(t.Context()).RuleChanges(f.seen - 1))[0]; !last.Time.Before(back) {
		t.Errorf("the entry has the time %v, when it was written", last.Time)
	}
}

func TestChangesThatAFailoverLostAreLoggedAgain(t *testing.T) {
	f := newFleet(t, 1)
	f.running[0].see("B")
	f.logged("changed B")
	f.seen--
	must(storetest.SQL(t, f.address).ExecContext(t.Context(), `DELETE FROM rule_changes WHERE number = $1`, f.seen))
	f.logged("changed B")
}

func TestPrincipalsIssuersAndKeysAreLoggedWithNoSecret(t *testing.T) {
	f := newFleet(t, 1)
	r, secrets := f.running[0], []string{"ana@example.com", "the-client-secret"}
	add := func(p identity.Principal) {
		key := must(identity.Add(f.data, p))
		secrets = append(secrets, key, identity.Hash(key))
		r.cfg.Principals.Reload()
	}
	add(identity.Principal{Name: "brief", Role: identity.Auditor})
	must(0, identity.Remove(f.data, "brief"))
	add(identity.Principal{Name: "ana", Role: identity.Approver, Mandates: []string{"m"}, Aliases: secrets[:1]})
	f.logged("added principal brief, added principal ana, removed principal brief")

	secrets = append(secrets, identity.Hash(must(identity.Rotate(f.data, "ana", time.Now(), time.Now().Add(time.Hour)))))
	r.cfg.Principals.Reload()
	f.logged("")

	r.stop()
	file := filepath.Join(f.data, "principals", "ana.json")
	must(0, os.WriteFile(file, []byte(strings.Replace(string(must(os.ReadFile(file))), `"m"`, `"m", "payroll"`, 1)), 0o600))
	must(0, os.WriteFile(filepath.Join(f.data, "secret"), []byte(secrets[1]), 0o600))
	f.trust(`[{name: staff, url: "` + issuertest.New(t).URL + `", approvers: {client_id: writ, client_secret_file: secret,
  grants: [{member_of: leads, mandates: [m]}]}}]`)
	r = f.start("A")
	f.logged("added issuer staff, changed principal ana")

	must(keyring.Rotate(f.data, time.Now()))
	_, _, err := keyring.Revoke(f.data, "1", time.Now())
	must(0, cmp.Or(err, r.reloadKeys()))
	f.logged("removed keys 1 revoked, added keys 2")
	r.stop()
	f.trust("[]")
	must(0, identity.Remove(f.data, "ana"))
	r = f.start("A")
	f.logged("removed issuer staff, removed principal ana")

	log := fmt.Sprint(must(f.db.View(t.Context()).Entries(0, 100, true)))
	for _, secret := range append(secrets, r.cfg.Keys.Keys().Fingerprints...) {
		if strings.Contains(log, secret) {
			t.Errorf("the log holds %s", secret)
		}
	}
	for _, rights := range []string{`"mandates":["m","payroll"]`, `"member_of":"leads"`} {
		if !strings.Contains(log, rights) {
			t.Errorf("the log lacks %s", rights)
		}
	}
}
