package cli

import (
	"context"
	"os/signal"
	"syscall"
	"time"

	"github.com/writ/writ/internal/cli/demo"
)

type demoCmd struct{}

func (*demoCmd) Run(ctx context.Context, t *terminal) error {
	// A closed pipe or terminal would otherwise end the process before it removes its directory.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGPIPE, syscall.SIGHUP)
	defer stop()
	exporter := auditExportCmd{remote: remote{Timeout: time.Minute}}
	return demo.Run(ctx, demo.Options{Out: t.out, Ask: t.ask, Export: exporter.export})
}
