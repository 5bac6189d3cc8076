package cli

import (
	"runtime"

	"github.com/writ/writ/internal/platform/version"
)

type versionCmd struct{}

func (*versionCmd) Run(t *terminal) error {
	line(t.out, "writ %s %s %s/%s", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}
