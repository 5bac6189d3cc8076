package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// process is a server on loopback.
type process struct {
	addr   string
	conn   *grpc.ClientConn // connects on first use
	cmd    *exec.Cmd
	exited chan struct{}
}

func freeAddr() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// start runs a server until the part ends, and returns once it listens on the address that args was given.
// It inherits no variable, so none can tune it, or point it at a store or a collector.
func (b *bench) start(ctx context.Context, program string, env []string, args func(addr string) []string) (*process, error) {
	addr, err := freeAddr()
	if err != nil {
		return nil, err
	}
	output, err := os.CreateTemp(b.dir, "log")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	p := &process{addr: addr, cmd: exec.Command(program, args(addr)...), exited: make(chan struct{})}
	if p.conn, err = grpc.NewClient(addr, grpc.WithTransportCredentials(insecure.NewCredentials())); err != nil {
		return nil, err
	}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append([]string{"HOME=" + b.dir}, env...), output, output
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() { _ = p.cmd.Wait(); close(p.exited) }() // it is always killed
	b.cleanups = append(b.cleanups, p.stop)
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for {
		if conn, err := net.Dial("tcp", addr); err == nil {
			return p, conn.Close()
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.exited:
		case <-ctx.Done():
		}
		said, _ := os.ReadFile(output.Name()) // it only adds to the error
		return nil, fmt.Errorf("%s did not start: %s", program, said)
	}
}

func (p *process) stop() {
	p.conn.Close()
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.exited
}

func (p *process) cpu() (time.Duration, error) { return cpuOf(p.cmd.Process.Pid) }

// cpuOf is the user and system time of all a process's threads. This is the sum that /proc/PID/stat rounds to 10 ms.
func cpuOf(pid int) (time.Duration, error) {
	const schedulerClock = 2 // as clock_getcpuclockid(3) builds its result
	var now unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &now); err != nil {
		return 0, fmt.Errorf("reading the server's CPU time: %w", err)
	}
	return time.Duration(now.Nano()), nil
}

// rss is its resident memory in MiB.
func (p *process) rss() (float64, error) {
	kib, err := strconv.ParseFloat(procField(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid), `VmRSS:\s*(\d+)`), 64)
	if err != nil {
		return 0, fmt.Errorf("reading the server's memory: %w", err)
	}
	return kib / 1024, nil
}

func machine() string {
	return fmt.Sprintf("%d cores (%s), with %s", runtime.NumCPU(), procField("/proc/cpuinfo", `model name\s*: (.*)`), runtime.Version())
}

func procField(path, pattern string) string {
	text, _ := os.ReadFile(path) // then nothing matches
	if found := regexp.MustCompile(pattern).FindSubmatch(text); found != nil {
		return string(found[1])
	}
	return "unknown"
}
