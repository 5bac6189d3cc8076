//go:build shells && linux

package shell

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// jailUser is no account, so the limit on processes counts only the jail's.
const jailUser = 64123

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newJail returns a folder that is the root directory of each trial, so that no path, =name or ~name leads out of it.
// It has read-only copies of the shells, and the programs m1 and m2, which only log that they ran.
func newJail(t *testing.T) (root string) {
	root = t.TempDir()
	must(t, os.Chmod(root, 0o755))
	install := func(from, to string) {
		content, err := os.ReadFile(from)
		must(t, err)
		_ = os.Remove(root + to) // Programs share libraries.
		put(t, root+to, string(content), 0o555)
	}
	for _, name := range strings.Fields("bash dash zsh env find timeout") {
		path, err := exec.LookPath(name)
		must(t, err)
		install(path, "/bin/"+name)
		libraries, err := exec.CommandContext(t.Context(), "ldd", path).Output()
		must(t, err)
		for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1) {
			install(library, library)
		}
	}
	for _, pattern := range []string{"/usr/lib/*/zsh/*/zsh/*.so", "/usr/lib/locale/C.utf8/LC_CTYPE"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			install(path, path)
		}
	}
	for _, name := range []string{"m1", "m2"} {
		put(t, root+"/bin/"+name, "#!/bin/dash\necho "+name+" >>/log\n", 0o555)
	}
	return root
}

// put writes a file and its folders, with a mode that the umask does not narrow.
func put(t *testing.T, path, content string, mode os.FileMode) {
	defer syscall.Umask(syscall.Umask(0))
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), mode))
}

// runJailed runs a line in /work with no privileges, and with limits on processes, file size, memory and time.
// It returns the markers that ran.
func runJailed(t *testing.T, root, name, text string) []string {
	put(t, root+"/log", "", 0o666)
	put(t, root+"/dev/null", "", 0o666)
	must(t, os.MkdirAll(root+"/work", 0o755))
	must(t, os.Chmod(root+"/work", 0o777))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	const limited = `ulimit -u 64 -f 1024 -v 500000 -t 10 -c 0 && exec "$0" -c "$1"`
	shell := exec.CommandContext(ctx, "/bin/bash", "--norc", "-c", limited, name, text)
	shell.Dir, shell.Env = "/work", []string{"PATH=/bin", "HOME=/work", "TMPPREFIX=/work/zsh", "LANG=C.UTF-8"}
	jail := &syscall.SysProcAttr{Chroot: root, Setsid: true}
	if shell.SysProcAttr = jail; os.Getuid() == 0 {
		jail.Credential = &syscall.Credential{Uid: jailUser, Gid: jailUser}
	} else {
		jail.Cloneflags = syscall.CLONE_NEWUSER
		jail.UidMappings = []syscall.SysProcIDMap{{ContainerID: jailUser, HostID: os.Getuid(), Size: 1}}
		jail.GidMappings = []syscall.SysProcIDMap{{ContainerID: jailUser, HostID: os.Getgid(), Size: 1}}
	}
	shell.WaitDelay = time.Minute
	_, err := shell.CombinedOutput() // It waits for background commands, which hold the pipe. Many lines fail.
	if shell.ProcessState == nil {
		t.Fatalf("%s did not start, which takes root or user namespaces: %v", name, err)
	}
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
	log, err := os.ReadFile(root + "/log")
	must(t, err)
	return strings.Fields(string(log))
}

func TestJailHolds(t *testing.T) {
	root, outside := newJail(t), t.TempDir()
	put(t, outside+"/file", "", 0o666)
	for _, text := range []string{"[ -e " + outside + " ] && m2", "[ -w =m1 ] && m2", "[ $(ulimit -u) = 64 ] || m2"} {
		if ran := runJailed(t, root, "zsh", "m1; "+text); len(ran) != 1 {
			t.Errorf("%q ran %v", text, ran)
		}
	}
}
