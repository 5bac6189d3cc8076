package proxy

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func asker(in io.Writer, out io.Reader) func(string) string {
	r := bufio.NewReader(out)
	return func(line string) string {
		fmt.Fprintln(in, line)
		reply, _ := r.ReadString('\n')
		return strings.TrimSuffix(reply, "\n")
	}
}

var script = []string{"sh", "-c", `while read -r _; do echo "$0"; done`, reply}

func BenchmarkPermittedCall(b *testing.B) {
	cmd := exec.CommandContext(b.Context(), script[0], script[1:]...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	var times [2][]time.Duration
	proxied := newWrit(b).stdio(Command(script, os.Stderr))
	asks := []func(string) string{asker(in, out), asker(proxied.in, proxied.out)}
	for b.Loop() {
		for i, ask := range asks {
			start := time.Now()
			if got := ask(call(1, "ok")); !strings.HasPrefix(got, reply) {
				b.Fatal(got)
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	median := func(d []time.Duration) float64 { slices.Sort(d); return float64(d[len(d)/2].Microseconds()) }
	b.ReportMetric(median(times[0]), "direct-µs")
	b.ReportMetric(median(times[1])-median(times[0]), "added-µs")
}
