package process

import (
	"runtime/debug"
	"testing"
)

func TestTheLinkersValuesWinOverTheToolchains(t *testing.T) {
	recorded := &debug.BuildInfo{Main: debug.Module{Version: "v0.1.0"}, Settings: []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: "abc"}}}
	for want, got := range map[string]build{
		"v2.0.0 (commit def)":      build{"v2.0.0", "def"}.completedFrom(recorded),
		"v0.1.0 (commit abc)":      build{}.completedFrom(recorded),
		"unknown (commit unknown)": build{}.completedFrom(nil),
	} {
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
