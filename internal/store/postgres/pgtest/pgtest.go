//go:build unix

// Package pgtest runs a real PostgreSQL cluster for tests, in a temporary folder and on a free
// loopback port. Tests that use it carry the build tag "postgres".
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Cluster is safe for concurrent use. A method that has no test to fail panics instead.
type Cluster struct {
	bin, dir, addr, password string
	owner                    *syscall.Credential
	// synchronous makes commits wait for a standby.
	synchronous bool

	mu     sync.Mutex
	server *os.Process // nil while it is down
	exited chan struct{}
}

// Start runs a cluster until the test ends.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c, err := New()
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

// New runs a cluster until Close, for a TestMain.
func New() (*Cluster, error) {
	c := &Cluster{password: rand.Text()}
	return c, c.create(func() error {
		if err := os.WriteFile(filepath.Join(c.dir, "password"), []byte(c.password), 0o644); err != nil {
			return err
		}
		return c.runAsOwner("initdb", "-D", "data", "-U", "writ", "--pwfile=password", "--auth=scram-sha-256",
			"-E", "UTF8", "--locale=C", "--no-sync")
	})
}

// create starts the cluster once fill has made its folder "data".
func (c *Cluster) create(fill func() error) (err error) {
	if c.bin, err = binaries(); err != nil {
		return err
	}
	// Not a test's own folder, which another user cannot enter.
	if c.dir, err = os.MkdirTemp("", "pgtest"); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if c.owner, err = handOver(c.dir); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	if c.addr, err = freeAddr(); err != nil {
		return err
	}
	return c.start()
}

// Addr is the host and port, which a restart keeps.
func (c *Cluster) Addr() string { return c.addr }

// NewDatabase makes an empty database and returns its URL. Options are those of CREATE DATABASE.
func (c *Cluster) NewDatabase(t testing.TB, options ...string) string {
	t.Helper()
	name := "writ_" + strings.ToLower(rand.Text())
	check(t, c.exec("CREATE DATABASE "+name+" "+strings.Join(options, " ")))
	return c.url(name)
}

// Run runs one of PostgreSQL's programs, such as pg_dump, in the cluster's version.
func (c *Cluster) Run(t testing.TB, name string, args ...string) {
	t.Helper()
	if out, err := c.Command(name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
}

// Command is Run for a caller that needs more say.
func (c *Cluster) Command(name string, args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(c.bin, name), args...)
}

// Stop shuts the cluster down in good order, and cuts its connections.
func (c *Cluster) Stop() { c.end(syscall.SIGINT) }

// Kill ends every process of the cluster at once with no checkpoint, so that it restarts as after a crash.
func (c *Cluster) Kill() { c.end(syscall.SIGQUIT) }

// Hang suspends the processes that serve clients until resume is called, or the test ends.
// Connections stay open, and nothing answers.
func (c *Cluster) Hang(t testing.TB) (resume func()) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	var pids []int
	check(t, c.exec(`SELECT array_agg(pid) FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`, &pids))
	pids = append(pids, c.server.Pid)
	signal := func(signal syscall.Signal) {
		for _, pid := range pids {
			_ = syscall.Kill(pid, signal) // it may have ended
		}
	}
	signal(syscall.SIGSTOP)
	resume = sync.OnceFunc(func() { signal(syscall.SIGCONT) })
	t.Cleanup(resume)
	return resume
}

// Restart stops the cluster if it runs, and returns when it takes connections again.
func (c *Cluster) Restart() {
	c.Stop()
	if err := c.start(); err != nil {
		panic("pgtest: " + err.Error())
	}
}

// Close ends the cluster and deletes it.
func (c *Cluster) Close() {
	c.Kill()
	os.RemoveAll(c.dir)
}

func (c *Cluster) end(signal os.Signal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.server != nil {
		_ = c.server.Signal(signal) // it may have ended already
		<-c.exited
		c.server = nil
	}
}

func (c *Cluster) start() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	log, err := os.Create(filepath.Join(c.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	host, port, _ := net.SplitHostPort(c.addr)
	cmd := c.asOwner("postgres", "-D", "data", "-h", host, "-p", port, "-k", "",
		"-c", "shared_buffers=32MB", "-c", "max_connections=200")
	if c.synchronous {
		cmd.Args = append(cmd.Args, "-c", "synchronous_standby_names=*", "-c", "wal_keep_size=256MB",
			"-c", "wal_retrieve_retry_interval=100ms")
	}
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	c.server, c.exited = cmd.Process, exited
	go func() { _ = cmd.Wait(); close(exited) }()
	for limit := time.After(time.Minute); ; {
		if err = c.exec("SELECT 1"); err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-limit:
		}
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("PostgreSQL did not start: %w\n%s", err, said)
	}
}

func (c *Cluster) url(database string) string {
	return fmt.Sprintf("postgres://writ:%s@%s/%s?sslmode=disable", c.password, c.addr, database)
}

func (c *Cluster) exec(statement string, results ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, c.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if len(results) > 0 {
		return conn.QueryRow(ctx, statement).Scan(results...)
	}
	_, err = conn.Exec(ctx, statement)
	return err
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
}
