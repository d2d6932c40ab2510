package ship_test

import (
	"encoding/json"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const guide = "guides/replacing-kubeflow.md"

// operator has a shell in a folder that holds the checkout, as the guide says.
type operator struct {
	t         *testing.T
	dir       string
	variables []string
}

func newOperator(t *testing.T, variables ...string) operator {
	t.Helper()
	o := operator{t, t.TempDir(), variables}
	harness.Must(t, os.Symlink(process.Root(), filepath.Join(o.dir, "kubeflow-routing")))
	return o
}

// shell returns the script's output, and an error if any of its commands fails.
func (o operator) shell(script string) (string, error) {
	path := "PATH=" + process.Tool("") + ":" + os.Getenv("PATH")
	return run(nil, "env", append(o.variables[:len(o.variables):len(o.variables)], path, "sh", "-ec", `cd "$0"; `+script, o.dir)...)
}

// mustRun runs the guide's example that starts with the line.
func (o operator) mustRun(firstLine string) string {
	o.t.Helper()
	out, err := o.shell(harness.CodeBlock(o.t, guide, firstLine))
	harness.Must(o.t, err)
	return out
}

func TestTheGuideFitsOnAScreen(t *testing.T) {
	steps, _, found := strings.Cut(read(t, process.Root("docs", guide)), "\n## Reference\n")
	if lines := strings.Count(steps, "\n"); !found || lines > 60 {
		t.Errorf("%d lines come before the reference part", lines)
	}
}

func TestTheGuidesCommandsTakeOverAndGoBack(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	host := server.Listener.Addr().String()
	for name, parts := range map[string][]string{"stock": {"controllers"}, "with workspaces": {"controllers", "workspaces"}} {
		t.Run(name, func(t *testing.T) {
			stock := kubeflow(t, parts...)
			install(t, stock)
			// A controller would take minutes to compile for the other architecture, so a tiny program is pushed.
			o := newOperator(t, "REGISTRY="+host, "VERSION="+version, "KUBEFLOW=kubeflow", "PROFILE="+harness.Namespace(t))
			writeKustomization(t, filepath.Join(o.dir, "kubeflow"), stock)
			pusher := o
			pusher.variables = append(pusher.variables, "MAKEFLAGS=CONTROLLERS=e2e/ship/testdata/tiny-controller")
			pusher.mustRun("# Publish the images")

			// The first would have the apply refused, and the second would outlive it.
			_, err := o.shell("kubectl -n kubeflow set env deployment/notebook-controller-deployment CULL_IDLE_TIME=9000 ADD_FSGROUP=false")
			harness.Must(t, err)
			if told := o.mustRun("# Write your site"); !strings.Contains(told, "CULL_IDLE_TIME") || !strings.Contains(told, "ADD_FSGROUP") {
				t.Errorf("the operator is told only:\n%s", told)
			}
			preview, err := o.shell(`export PATH="$PWD/kubeflow-routing/bin:$PATH"` + "\n" + harness.CodeBlock(t, guide, "# Preview"))
			if want := 2 + len(parts); err != nil || len(regexp.MustCompile(`(?m)^Dry run of .* USE_ISTIO=true USE_GATEWAY_API=false`).FindAllString(preview, -1)) != want ||
				strings.Count(preview, "No pod would restart.") != want {
				t.Errorf("the preview gives %v:\n%s", err, preview)
			}
			// The guide applies on the server side, and a plain apply must be accepted as well.
			harness.Must(t, build(t, filepath.Join(o.dir, "site")).only("Deployment").apply("--dry-run=server"))
			o.mustRun("# Apply")
			checkWebhooksAreReachable(t, awaitRollout(t, stock, "-controller:"+version))
			if len(parts) == 1 && harness.Exists[appsv1.Deployment](t, "kubeflow-workspaces", "workspaces-controller") {
				t.Error("a site without workspaces got their controller")
			}
			checkSetting(t, "CULL_IDLE_TIME", "9000")
			checkSetting(t, "ADD_FSGROUP", "false")

			// From now on the site decides, also for what was once set by hand.
			_, err = o.shell("sed -i s/ADD_FSGROUP=false/ADD_FSGROUP=true/ site/kustomization.yaml\n" +
				harness.CodeBlock(t, "guides/ambient.md", "# Step 3, with a waypoint in each profile"))
			harness.Must(t, err)
			checkSetting(t, "ADD_FSGROUP", "true")
			checkSetting(t, "AMBIENT_WAYPOINT", "./waypoint")
			overlay(t, "", "profile-waypoint").only("AuthorizationPolicy").remove(t)

			o.mustRun("# Go back")
			checkWebhooksAreReachable(t, awaitImages(t, stock))
			harness.Eventually(t, func() error { return lostPermissions(t, stock) })
			removed, err := o.shell(harness.CodeBlock(t, "reference/tenants.md", "# Remove the guards"))
			if guards := build(t, filepath.Join(o.dir, "site")).only(guardKinds...); err != nil || len(guards) == 0 || strings.Count(removed, " deleted") != len(guards) {
				t.Errorf("removing %d guards gives %v:\n%s", len(guards), err, removed)
			}
		})
	}
}

func checkSetting(t *testing.T, name, want string) {
	t.Helper()
	if settings := harness.Environment(t, harness.Await[appsv1.Deployment](t, "kubeflow", "notebook-controller-deployment")); settings[name] != want {
		t.Errorf("%s is not %s among %v", name, want, settings)
	}
}

func writeKustomization(t *testing.T, dir string, objects manifests) {
	t.Helper()
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	harness.Must(t, err)
	harness.Must(t, os.Mkdir(dir, 0o700))
	harness.Must(t, os.WriteFile(filepath.Join(dir, "objects.json"), list, 0o600))
	harness.Must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: [objects.json]\n"), 0o600))
}
