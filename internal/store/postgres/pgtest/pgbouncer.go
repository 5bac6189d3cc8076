//go:build unix

package pgtest

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// PgBouncer runs one in front of the cluster until the test ends, and returns its host and port. Settings
// are lines of its configuration, such as "pool_mode = session".
func (c *Cluster) PgBouncer(t testing.TB, settings ...string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // on Debian, only root's PATH has it
	}
	addr, err := freeAddr()
	check(t, err)
	host, port, _ := net.SplitHostPort(addr)
	_, serverPort, _ := net.SplitHostPort(c.addr)
	name := filepath.Join(c.dir, rand.Text())
	check(t, os.WriteFile(name+".users", fmt.Appendf(nil, "%q %q\n", "writ", c.password), 0o644))
	check(t, os.WriteFile(name+".ini", []byte(strings.Join(append([]string{
		"[databases]", "* = host=" + host + " port=" + serverPort,
		"[pgbouncer]", "listen_addr = " + host, "listen_port = " + port, "unix_socket_dir =",
		"auth_type = scram-sha-256", "auth_file = " + name + ".users", "logfile = " + name + ".log",
	}, settings...), "\n")+"\n"), 0o644))
	cmd := c.own(exec.Command(program, name+".ini"))
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	for limit := time.Now().Add(time.Minute); time.Now().Before(limit); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", addr); err == nil {
			conn.Close()
			return addr
		}
	}
	said, _ := os.ReadFile(name + ".log")
	t.Fatalf("pgtest: PgBouncer did not start:\n%s", said)
	return ""
}
