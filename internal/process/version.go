package process

import (
	"cmp"
	"runtime/debug"
)

// A release sets these with -ldflags -X.
var version, commit string

// build says what a binary was made from.
type build struct{ version, commit string }

func thisBuild() build {
	info, _ := debug.ReadBuildInfo()
	return build{version, commit}.completedFrom(info)
}

// completedFrom fills the gaps from what the Go toolchain recorded, which may be nil.
func (b build) completedFrom(info *debug.BuildInfo) build {
	if info != nil {
		b.version = cmp.Or(b.version, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.commit = cmp.Or(b.commit, setting.Value)
			}
		}
	}
	return build{cmp.Or(b.version, "unknown"), cmp.Or(b.commit, "unknown")}
}

func (b build) String() string { return b.version + " (commit " + b.commit + ")" }
