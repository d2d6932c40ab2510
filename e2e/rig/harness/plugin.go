package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// PluginRun is the end of one run of the kubectl plugin.
type PluginRun struct {
	Out, Errors string
	Code        int
}

// Plugin runs bin/kubectl-routing as the cluster's administrator.
func Plugin(t testing.TB, args ...string) PluginRun {
	t.Helper()
	var out, errs bytes.Buffer
	command := exec.CommandContext(t.Context(), process.Root("bin", "kubectl-routing"), args...)
	command.Env = []string{"KUBECONFIG=" + Cluster.Kubeconfig, "KUBECACHEDIR=" + filepath.Join(Cluster.Dir, "plugin-cache"), "TMPDIR=" + os.TempDir()}
	command.Stdout, command.Stderr = &out, &errs
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatalf("run the plugin (make build builds it): %v", err)
	}
	return PluginRun{out.String(), errs.String(), command.ProcessState.ExitCode()}
}

// PluginJSON decodes the plugin's output, and returns its exit code.
func PluginJSON(t testing.TB, into any, args ...string) int {
	t.Helper()
	run := Plugin(t, append(args[:len(args):len(args)], "-o", "json")...)
	if err := json.Unmarshal([]byte(run.Out), into); err != nil {
		t.Fatalf("kubectl routing %q gives no JSON: %+v", args, run)
	}
	return run.Code
}

// LeaderElection returns the flags with which controllers hold Leases in a new namespace.
func LeaderElection(t testing.TB) []string {
	flags, err := Cluster.AllowLeases(t.Context(), Namespace(t))
	Must(t, err)
	return flags
}

// Link is one step of a [Chain].
type Link struct {
	Step, State, Reason, Message, Fix string
	HTTPStatus                        int
}

// Chain is what the plugin's trace prints, with its exit code.
type Chain struct {
	Verdict string
	Chain   []Link
	Cause   Link
	Notes   []string
	Code    int
}

// Trace runs kubectl routing trace.
func Trace(t testing.TB, args ...string) (chain Chain) {
	t.Helper()
	chain.Code = PluginJSON(t, &chain, append([]string{"trace"}, args...)...)
	return chain
}
