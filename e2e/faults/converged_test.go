package faults_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

// converged says how the cluster differs from what its owners ask for.
func (h *history) converged(mode harness.Mode) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var errs []error
	for _, o := range h.byUID {
		switch kind := ownerKindOf(o); {
		case o.GetDeletionTimestamp() != nil:
			errs = append(errs, fmt.Errorf("not converged: %s is still being deleted", describe(o)))
		case kind != nil:
			if err := kind.check(o, h.familyOf(o), mode); err != nil {
				errs = append(errs, fmt.Errorf("not converged: %s: %w", describe(o), err))
			}
		case (isOurs(o) || o.GetKind() == "Pod") && h.ownerOf(o) == nil:
			errs = append(errs, fmt.Errorf("orphaned child: %s", describe(o)))
		}
	}
	return errors.Join(errs...)
}

func (k *ownerKind) check(owner object, members family, mode harness.Mode) error {
	one := func(wanted bool) int {
		if wanted {
			return 1
		}
		return 0
	}
	counts := map[string]int{
		"Service": 1, policyKind: 2, "Pod": one(!isStopped(owner)),
		"VirtualService": one(slices.Contains(mode, "USE_ISTIO=true")), "HTTPRoute": one(slices.Contains(mode, "USE_GATEWAY_API=true")),
	}
	for _, kind := range k.children {
		counts[kind] = 1
	}
	for kind, count := range counts {
		if len(members[kind]) != count {
			return fmt.Errorf("it has %d of kind %s, not %d", len(members[kind]), kind, count)
		}
	}
	for _, o := range slices.Concat(members[k.children[0]], members["Pod"]) {
		if has, wanted := marked(o, editionMark), marked(owner, editionMark); has != wanted {
			return fmt.Errorf("%s comes from edit %d, not %d", describe(o), has, wanted)
		}
	}
	for _, route := range members.routes() {
		if has, wanted := marked(route, pathMark), marked(owner, pathMark); has != wanted {
			return fmt.Errorf("%s comes from edit %d, not %d", describe(route), has, wanted)
		}
	}
	if !slices.ContainsFunc(members[policyKind], func(p object) bool { return strings.Contains(field(p, "spec.rules"), "owner@example.com") }) {
		return errors.New("no policy admits its user")
	}
	return k.checkStatus(owner)
}

func (k *ownerKind) checkStatus(owner object) error {
	status, parts := field(owner, "status"), k.running
	if isStopped(owner) {
		parts = k.stopped
	}
	for _, part := range parts {
		if !strings.Contains(status, part) {
			return fmt.Errorf("its status lacks %s: %s", part, status)
		}
	}
	// A change that is held is no trouble, though a Workspace tells of it in the same place.
	status = strings.Replace(status, "; "+workload.HeldMessage, "", 1)
	return harness.Expect(!strings.Contains(status, k.troubled), "its status tells of trouble: %s", status)
}
