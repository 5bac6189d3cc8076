//go:build !linux

package proxy

import (
	"os"
	"os/exec"
	"syscall"
)

func tie(*exec.Cmd) {}

func signal(p *os.Process, s syscall.Signal) { _ = p.Signal(s) }
