package demo_test

import (
	"os/exec"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// checkPlugin pastes the demo's lines into a shell, after the health check.
func (d demo) checkPlugin(t *testing.T) {
	exports, typed := d.printed(t, `^(  export KUBECONFIG=.*\n  export PATH=.*)`)[0], d.printed(t, `^  (kubectl routing .*)`)[0]
	const inREADME = "$ kubectl routing trace notebook/lab"
	want := inREADME + "\n" + harness.CodeBlock(t, "../README.md", inREADME)
	harness.Eventually(t, func() error {
		shell := exec.CommandContext(t.Context(), "sh", "-ec", exports+"\nkubectl routing overview >/dev/null\n"+typed)
		shell.Env = []string{"KUBECACHEDIR=" + t.TempDir()}
		out, err := shell.CombinedOutput()
		return harness.Expect(err == nil && "$ "+typed+"\n"+string(out) == want, "%s ends with %v, and prints:\n%s", typed, err, out)
	})
}
