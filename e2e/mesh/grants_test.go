package mesh_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// withoutGrantRights has controllers start under their roles as they were before central routes.
func withoutGrantRights(t *testing.T) {
	checkout := t.TempDir()
	harness.Must(t, os.Symlink(process.Root("bin"), filepath.Join(checkout, "bin")))
	roles, err := filepath.Glob(process.Root("*-controller", "config", "base", "role.yaml"))
	harness.Must(t, err)
	for _, role := range roles {
		text, err := os.ReadFile(role)
		harness.Must(t, err)
		copied := filepath.Join(checkout, strings.TrimPrefix(role, process.Root()))
		harness.Must(t, os.MkdirAll(filepath.Dir(copied), 0o700))
		harness.Must(t, os.WriteFile(copied, []byte(strings.Replace(string(text), "  - referencegrants\n", "", 1)), 0o600))
	}
	harness.Cluster.Checkout = checkout
	t.Cleanup(func() { harness.Cluster.Checkout = process.Root() })
}

func TestOnlyCentralRoutesMissReferenceGrants(t *testing.T) {
	for cause, prepare := range map[string]func(*testing.T){
		"does not serve ReferenceGrant":         func(t *testing.T) { install(t, "HTTPRoute") },
		"may not list and watch ReferenceGrant": func(t *testing.T) { install(t, "HTTPRoute", "ReferenceGrant"); withoutGrantRights(t) },
	} {
		t.Run(cause, func(t *testing.T) {
			prepare(t)
			namespace := harness.Namespace(t)
			start := func(settings ...string) []*harness.Controller {
				controllers := startAll(t, harness.Ambient, settings...)
				for _, controller := range controllers {
					controller.MayBeForbidden = true
				}
				return controllers
			}
			controllers, owners := start(), createOwners(t, namespace)
			awaitOurs(t, namespace, "HTTPRoute", len(owners))
			for _, controller := range controllers {
				controller.Settle(t)
				if log := controller.Log(); strings.Contains(strings.ToLower(log), "referencegrant") || strings.Contains(log, `"level":"error"`) {
					t.Errorf("%s complains", controller.User)
				}
			}
			for _, owner := range owners {
				for _, event := range harness.Events(t, owner) {
					// No gateway runs here to accept a route.
					if event.Type == corev1.EventTypeWarning && !strings.Contains(event.Message, "has not accepted HTTPRoute") {
						t.Errorf("%s has the Warning %s: %s", owner.GetName(), event.Reason, event.Message)
					}
				}
			}

			stopAll(t, controllers)
			start("HTTPROUTE_NAMESPACE=default")
			for _, owner := range owners {
				harness.AwaitWarning(t, owner, "RouteRefused", cause)
			}
			awaitOurs(t, namespace, "HTTPRoute", len(owners))
			awaitOurs(t, "default", "HTTPRoute", 0)
		})
	}
}
