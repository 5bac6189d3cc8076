package proxy

import (
	"os"
	"os/exec"
	"syscall"
)

// tie gives the child a process group, so that a launcher such as npx ends with its server, and
// has it killed if the proxy is.
func tie(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func signal(p *os.Process, s syscall.Signal) { _ = syscall.Kill(-p.Pid, s) }
