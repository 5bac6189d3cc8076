package cli_test

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// serveExamples starts the real command and returns the commands that it suggests.
func serveExamples(t *testing.T, data string, flags ...string) (suggested []string, stop func(os.Signal) (logs string)) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "writ", "serve", "--examples", "--data", data, "--grpc-addr", "127.0.0.1:0", "--http-addr", "127.0.0.1:0")
	cmd.Args = append(cmd.Args, flags...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(stdout); lines.Scan() && lines.Text() != "  writ demo"; {
		if strings.HasPrefix(lines.Text(), "  writ ") {
			suggested = append(suggested, lines.Text())
		}
	}
	return suggested, func(signal os.Signal) string {
		_ = cmd.Process.Signal(signal)
		_, _ = io.Copy(io.Discard, stdout)
		if err := cmd.Wait(); err != nil {
			t.Errorf("after %v: %v\n%s", signal, err, &stderr)
		}
		return stderr.String()
	}
}

func paste(t *testing.T, commands []string, want ...string) {
	t.Helper()
	if len(commands) != len(want) {
		t.Fatalf("got the suggestions %q", commands)
	}
	for i, command := range commands {
		if out, _ := exec.CommandContext(t.Context(), "sh", "-c", command).CombinedOutput(); !strings.Contains(string(out), want[i]) {
			t.Errorf("%s: got %s, want %s", command, out, want[i])
		}
	}
}

func TestServeExamples(t *testing.T) {
	data := filepath.Join(t.TempDir(), "it's here")
	suggested, stop := serveExamples(t, data)
	paste(t, suggested, "permit: ", "escalate: ", "support.yaml: ", "Nothing is waiting")
	logs := stop(syscall.SIGTERM)
	for entry := range strings.Lines(logs) {
		if !json.Valid([]byte(entry)) {
			t.Errorf("a log line is not JSON: %s", entry)
		}
	}
	for _, role := range []string{"caller", "approver", "auditor"} {
		path := filepath.Join(data, role+".key")
		key, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 || strings.Contains(logs, strings.TrimSpace(string(key))) {
			t.Errorf("the %s's key is not private", role)
		}
	}

	// A second run keeps an edit, and does not bring back a principal that was removed.
	sandbox := filepath.Join(data, "mandates", "sandbox.yaml")
	text, _ := os.ReadFile(sandbox)
	if err := os.WriteFile(sandbox, bytes.Replace(text, []byte("[read, write]"), []byte("[read]"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := exec.CommandContext(t.Context(), "writ", "principal", "remove", "example-approver", "--data", data).Run(); err != nil {
		t.Fatal(err)
	}
	suggested, stop = serveExamples(t, data)
	paste(t, suggested, "deny: ", "escalate: ", "support.yaml: ", "WRIT_KEY")
	stop(os.Interrupt)
}

func TestServeOverTLS(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	dir := t.TempDir()
	certFile, keyFile := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	for path, block := range map[string]*pem.Block{certFile: {Type: "CERTIFICATE", Bytes: cert}, keyFile: {Type: "PRIVATE KEY", Bytes: key}} {
		if err := os.WriteFile(path, pem.EncodeToMemory(block), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	suggested, stop := serveExamples(t, filepath.Join(dir, "data"), "--tls-cert", certFile, "--tls-key", keyFile)
	defer stop(syscall.SIGTERM)
	paste(t, suggested, "permit: ", "escalate: ", "support.yaml: ", "Nothing is waiting")
	withoutCA, _, _ := strings.Cut(suggested[0], " --ca-cert")
	paste(t, []string{withoutCA}, "error: the server is not available")
}

func TestServeTakesDaysAndBarePorts(t *testing.T) {
	suggested, stop := serveExamples(t, t.TempDir(), "--grpc-addr", "0", "--http-addr", "0",
		"--retention", "1d", "--max-ttl", "2d", "--max-connection-age", "1d", "--keep-last-valid")
	paste(t, suggested, "permit: ", "escalate: ", "support.yaml: ", "Nothing is waiting")
	logs := stop(syscall.SIGTERM)
	for _, want := range []string{`"grpc":"127.0.0.1:`, `"http":"127.0.0.1:`, "--retention (24h0m0s) is below --max-ttl (48h0m0s)"} {
		if strings.Count(logs, want) != 1 {
			t.Errorf("want %s once in %s", want, logs)
		}
	}
}
