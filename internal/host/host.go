// Package host is the manager that our controllers run in. It adds to controller-runtime's what only
// the process knows: which pods are cached, where Leases go, and whether this is a dry run.
package host

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
)

// Manager is what a controller's Setup gets as its manager.
type Manager struct {
	manager.Manager
	// CachedPods selects the pods in the manager's cache.
	CachedPods labels.Selector
	// LeaseNamespace is where the controller may keep Leases, or empty if it has no such namespace.
	LeaseNamespace string
	// DefaultProbe is the operator's choice to give servers without a readiness probe one.
	DefaultProbe bool
	// LeaderElection says that another replica may have led before this one.
	LeaderElection bool
	// DryRun is nil in a real run.
	DryRun *preview.Run
}

// Preview lets [preview.Of] find the dry run.
func (m Manager) Preview() *preview.Run { return m.DryRun }

// GetClient returns a client whose writes stay in memory, in a dry run.
func (m Manager) GetClient() client.Client {
	if m.DryRun != nil {
		return m.DryRun.Client(m.Manager)
	}
	return m.Manager.GetClient()
}

// GetAPIReader returns a reader that shows those writes, in a dry run.
func (m Manager) GetAPIReader() client.Reader {
	if m.DryRun != nil {
		return m.DryRun.APIReader(m.Manager)
	}
	return m.Manager.GetAPIReader()
}

// CachesPods reports whether the manager's cache holds the pods that have these labels.
func CachesPods(mgr manager.Manager, podLabels map[string]string) bool {
	ours, ok := mgr.(Manager)
	return ok && ours.CachedPods.Matches(labels.Set(podLabels))
}

// AddsDefaultProbe returns the manager's DefaultProbe.
func AddsDefaultProbe(mgr manager.Manager) bool {
	ours, _ := mgr.(Manager)
	return ours.DefaultProbe
}

// ElectsLeader returns the manager's LeaderElection.
func ElectsLeader(mgr manager.Manager) bool {
	ours, _ := mgr.(Manager)
	return ours.LeaderElection
}

// Leads reports whether the manager has begun to reconcile. A standby has not.
func Leads(mgr manager.Manager) bool {
	select {
	case <-mgr.Elected():
		return true
	default:
		return false
	}
}

// Leases returns a client for the Leases in the manager's LeaseNamespace, or nil if it has none or is a dry run.
func Leases(mgr manager.Manager) (coordinationclient.LeaseInterface, error) {
	ours, _ := mgr.(Manager)
	if ours.LeaseNamespace == "" || ours.DryRun != nil {
		return nil, nil
	}
	server, err := coordinationclient.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("make a client for leases: %w", err)
	}
	return server.Leases(ours.LeaseNamespace), nil
}
