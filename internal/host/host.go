// Package host is the manager that our controllers run in. It adds to controller-runtime's what only
// the process knows: which pods are cached, where Leases go, and whether replicas elect a leader.
package host

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Manager is what a controller's Setup gets as its manager.
type Manager struct {
	manager.Manager
	// CachedPods selects the pods in the manager's cache.
	CachedPods labels.Selector
	// LeaseNamespace is where the controller may keep Leases, or empty in a dry run or if it has no such namespace.
	LeaseNamespace string
	// DefaultProbe is the operator's choice to give servers without a readiness probe one.
	DefaultProbe bool
	// LeaderElection says that another replica may have led before this one.
	LeaderElection bool
}

// Of returns what the process knows, which is nothing if the manager is not ours.
func Of(mgr manager.Manager) Manager {
	ours, _ := mgr.(Manager)
	return ours
}

// CachesPods reports whether the manager's cache holds the pods that have these labels.
func CachesPods(mgr manager.Manager, podLabels map[string]string) bool {
	ours, ok := mgr.(Manager)
	return ok && ours.CachedPods.Matches(labels.Set(podLabels))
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

// Leases returns a client for the Leases in the manager's LeaseNamespace, or nil if it has none.
func Leases(mgr manager.Manager) (coordinationclient.LeaseInterface, error) {
	ours := Of(mgr)
	if ours.LeaseNamespace == "" {
		return nil, nil
	}
	server, err := coordinationclient.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("make a client for leases: %w", err)
	}
	return server.Leases(ours.LeaseNamespace), nil
}
