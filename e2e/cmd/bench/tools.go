package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// measureTools times today's programs on a server with count running Notebooks.
func measureTools(ctx context.Context, count int, results *table) (err error) {
	s, err := newSite(ctx, baseline, today, count)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	add := func(row string, sample float64) { results.add(row, fmt.Sprint(count, " objects"), sample) }

	if err := errors.Join(s.runMany(ctx), s.Create(ctx, manifest("kubeflow", "", ""))); err != nil {
		return err
	}
	for range *runs {
		if err := s.timeCommands(ctx, add); err != nil {
			return err
		}
	}
	for range *runs {
		if err := s.restart(ctx, false, func(row string, sample float64) { add("Controller: "+row, sample) }); err != nil {
			return err
		}
	}
	return errors.Join(s.timeViewerWebhooks(ctx, add), s.timeWorkspaceWebhooks(ctx, add))
}

func (s *site) timeCommands(ctx context.Context, add func(string, float64)) error {
	owner, plugin, controller := s.owners[0], process.Root("bin", "kubectl-routing"), process.Root("bin", baseline.controller())
	for _, timed := range []struct {
		name string
		args []string
	}{
		{"Dry run, no change", []string{controller, "--dry-run", "--use-istio"}},
		{"Dry run of a move to HTTPRoutes", []string{controller, "--dry-run", "--use-istio=false", "--use-gateway-api"}},
		{"`trace` of a Notebook", []string{plugin, "trace", "notebook/" + owner.GetName(), "--namespace", owner.GetNamespace()}},
		{"`trace` of a path", []string{plugin, "trace", "/notebook/" + owner.GetNamespace() + "/" + owner.GetName() + "/"}},
		{"`overview`", []string{plugin, "overview"}},
		{"`takeover`", []string{
			plugin, "takeover", filepath.Join(s.Dir, "site"), "--overwrite", "--source", process.Root(), "--image-registry", "registry.example/kubeflow", "--image-tag", "1",
		}},
	} {
		command := exec.CommandContext(ctx, timed.args[0], timed.args[1:]...)
		command.Env = []string{"KUBECONFIG=" + s.Kubeconfig, "KUBECACHEDIR=" + filepath.Join(s.Dir, "plugin-cache"), "TMPDIR=" + os.TempDir()}
		started := time.Now()
		output, err := command.CombinedOutput()
		// 1 and 3 are verdicts.
		if !slices.Contains([]int{0, 1, 3}, command.ProcessState.ExitCode()) {
			return fmt.Errorf("%s: %w\n%.2000s", timed.name, err, output)
		}
		add(timed.name+", s", time.Since(started).Seconds())
		add(timed.name+", CPU s", (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds())
		progress("It ended with %s", command.ProcessState)
	}
	return nil
}

func (s *site) timeViewerWebhooks(ctx context.Context, add func(string, float64)) error {
	return s.withWebhooks(ctx, scenario{"pvcviewer", "sidecar"}, "57a72bdf.kubeflow.org", func(trial *unstructured.Unstructured) error {
		return timeRequest("Create a PVCViewer", add, func() error { return s.Client.Create(ctx, trial.DeepCopy(), client.DryRunAll) })
	})
}

func (s *site) timeWorkspaceWebhooks(ctx context.Context, add func(string, float64)) error {
	editKind := func(path string) error {
		kind := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "kubeflow.org/v1beta1", "kind": "WorkspaceKind"}}
		kind.SetName("jupyterlab")
		patch := fmt.Appendf(nil, `[{"op": "replace", "path": %q, "value": "other"}]`, path)
		return s.Client.Patch(ctx, kind, client.RawPatch(types.JSONPatchType, patch), client.DryRunAll)
	}
	return s.withWebhooks(ctx, scenario{"workspaces", "sidecar"}, "kubeflow-workspace-controller", func(trial *unstructured.Unstructured) error {
		return errors.Join(
			timeRequest("Create a Workspace", add, func() error { return s.Client.Create(ctx, trial.DeepCopy(), client.DryRunAll) }),
			timeRequest("Edit a WorkspaceKind", add, func() error { return editKind("/spec/spawner/description") }),
			timeRequest("Refuse to change an option in use", add, func() error {
				if err := editKind("/spec/podTemplate/options/imageConfig/values/0/spec/image"); !apierrors.IsInvalid(err) {
					return errors.Join(errors.New("it was not refused"), err)
				}
				return nil
			}),
		)
	})
}

// withWebhooks creates as many owners of the kind as there are Notebooks, and serves its webhooks from a standby.
func (s *site) withWebhooks(ctx context.Context, of scenario, lease string, use func(trial *unstructured.Unstructured) error) (err error) {
	if _, err := s.createOwners(ctx, of, len(s.owners)); err != nil {
		return err
	}
	trial, err := cluster.Decode(manifest(of.kind, namespaceOf(0), "trial", "CLAIM", of.claim()))
	if err = errors.Join(err, s.Create(ctx, manifest("lease", "", lease))); err != nil {
		return err
	}
	standby, _, err := s.start(ctx, of, elected...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, standby.Stop()) }()
	// The schema admits a name of this length, so a refusal shows that the API server calls the webhook.
	refused := trial[0].DeepCopy()
	refused.SetName(fmt.Sprintf("%070d", 0))
	err = wait.PollUntilContextTimeout(ctx, pollPeriod, time.Minute, true, func(ctx context.Context) (bool, error) {
		return apierrors.IsInvalid(s.Client.Create(ctx, refused.DeepCopy(), client.DryRunAll)), nil
	})
	if err = errors.Join(err, awaitCalm(ctx, standby)); err != nil {
		return err
	}
	return use(trial[0])
}

func timeRequest(name string, add func(string, float64), send func() error) error {
	for range *runs {
		started := time.Now()
		if err := send(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		add(name+", with its webhooks, ms", time.Since(started).Seconds()*1000)
	}
	return nil
}
