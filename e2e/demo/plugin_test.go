package demo_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/process"
)

// checkPlugin pastes the demo's lines into a shell.
func (d demo) checkPlugin(t *testing.T) {
	exports, typed := d.printed(t, `^(  export KUBECONFIG=.*\n  export PATH=.*)`)[0], d.printed(t, `^  (kubectl routing .*)`)[0]
	readme, err := os.ReadFile(process.Root("README.md"))
	harness.Must(t, err)
	harness.Eventually(t, func() error {
		shell := exec.CommandContext(t.Context(), "sh", "-ec", exports+"\n"+typed)
		shell.Env = []string{"KUBECACHEDIR=" + t.TempDir()}
		out, err := shell.CombinedOutput()
		return harness.Expect(err == nil && strings.Contains(string(readme), "\n$ "+typed+"\n"+string(out)+"```"), "%s ends with %v, and prints:\n%s", typed, err, out)
	})
}
