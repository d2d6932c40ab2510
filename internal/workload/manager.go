package workload

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
)

// Manager is a manager that says which pods it caches.
type Manager struct {
	manager.Manager
	CachedPods labels.Selector
	// LeaseNamespace is where the controller may keep Leases, or empty if it has no such place.
	LeaseNamespace string
	// DryRun is nil in a real run.
	DryRun *preview.Run
}

// Preview serves [preview.Of].
func (m Manager) Preview() *preview.Run { return m.DryRun }

// Leases returns a client for the Leases in the manager's LeaseNamespace, or nil if it has none.
func Leases(mgr manager.Manager) (coordinationclient.LeaseInterface, error) {
	ours, _ := mgr.(Manager)
	if ours.LeaseNamespace == "" {
		return nil, nil
	}
	server, err := coordinationclient.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("make a client for leases: %w", err)
	}
	return server.Leases(ours.LeaseNamespace), nil
}
