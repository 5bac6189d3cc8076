// Package version names the build.
package version

import "runtime/debug"

// stamp is set by `make dist`, through the linker.
var stamp string

// String is the stamped version, or else what the Go toolchain recorded from the module or the commit.
func String() string {
	if stamp != "" {
		return stamp
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(unknown)"
}
