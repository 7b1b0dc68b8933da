package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/prometheus/common/version"
)

// release is the stamp of a release build, or else what the Go toolchain recorded.
func release() string {
	recorded := ""
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "(devel)" {
		recorded = build.Main.Version
	}
	return cmp.Or(version.Version, recorded, "dev")
}

func versionText() string {
	return fmt.Sprintf("lb-exporter %s (commit %s, %s, %s/%s)", release(), version.GetRevision(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
