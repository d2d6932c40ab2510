package faults_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

var (
	// childKinds is in the order in which Velero restores them, as far as that matters.
	childKinds  = []string{"ServiceAccount", "Pod", "ReplicaSet", "Service", policyKind, "Deployment", "HTTPRoute", "RoleBinding", "StatefulSet", "VirtualService"}
	apiVersions = map[string]string{
		"Namespace": "v1", "ServiceAccount": "v1", "Pod": "v1", "Service": "v1", "RoleBinding": "rbac.authorization.k8s.io/v1",
		"ReplicaSet": "apps/v1", "Deployment": "apps/v1", "StatefulSet": "apps/v1",
		policyKind: "security.istio.io/v1", "VirtualService": "networking.istio.io/v1", "HTTPRoute": "gateway.networking.k8s.io/v1",
	}
)

// profile is a namespace with a slot for one owner of each kind. Its history is not judged, so that a
// test can do there what the invariants forbid.
type profile struct {
	name                               string
	slots                              population
	notebook, board, viewer, workspace *slot
}

func newProfile(t *testing.T) profile {
	t.Helper()
	name := "team-" + rand.String(6)
	createFrom(t, "testdata/profile.yaml", name)
	t.Cleanup(func() { deleteOwners(t, name) })
	slots := newPopulation(name, "kept")
	return profile{name, slots, slots[0], slots[1], slots[2], slots[3]}
}

// runningProfile returns once each of its owners is served.
func runningProfile(t *testing.T) profile {
	t.Helper()
	p := newProfile(t)
	p.run(t, p.slots...)
	return p
}

// run creates the owners that are missing, and returns once all are served.
func (p profile) run(t *testing.T, slots ...*slot) {
	t.Helper()
	population(slots).fill(t)
	p.awaitConverged(t, harness.Both)
}

func deleteOwners(t *testing.T, namespace string) {
	for _, s := range newPopulation(namespace, "any") {
		harness.Must(t, harness.Cluster.Client.DeleteAllOf(context.Background(), s.owner(), client.InNamespace(namespace)))
	}
}

// list returns the profile's objects of the kinds, apart from its grants.
func (p profile) list(t *testing.T, kinds ...string) (found []object) {
	t.Helper()
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersions[kind], "kind": kind + "List"}}
		if i := slices.IndexFunc(ownerKinds, func(k *ownerKind) bool { return k.name == kind }); i >= 0 {
			list.SetAPIVersion(ownerKinds[i].apiVersion)
		}
		harness.Must(t, harness.Cluster.Client.List(t.Context(), list, client.InNamespace(p.name)))
		for i := range list.Items {
			if list.Items[i].GetAnnotations()["user"] == "" {
				found = append(found, &list.Items[i])
			}
		}
	}
	return found
}

func (p profile) owners(t *testing.T) []object {
	t.Helper()
	return p.list(t, "Notebook", "Tensorboard", "PVCViewer", "Workspace")
}

// childrenOf goes by names, which every child has its owner's in.
func (p profile) childrenOf(t *testing.T, s *slot, kinds ...string) []object {
	t.Helper()
	return slices.DeleteFunc(p.list(t, kinds...), func(o object) bool { return !strings.Contains(o.GetName(), s.owner().GetName()) })
}

// uids lists the objects of the kinds, to show that none came, went or was replaced.
func (p profile) uids(t *testing.T, kinds ...string) map[string]types.UID {
	t.Helper()
	uids := map[string]types.UID{}
	for _, o := range p.list(t, kinds...) {
		uids[describe(o)] = o.GetUID()
	}
	return uids
}

func checkSame(t *testing.T, before, after map[string]types.UID) {
	t.Helper()
	if len(before) == 0 || !maps.Equal(before, after) {
		t.Errorf("the objects were %v, and are %v", before, after)
	}
}

func (p profile) awaitConverged(t *testing.T, mode harness.Mode) {
	t.Helper()
	harness.Eventually(t, func() error {
		now := newHistory()
		now.byKey["/registry/namespaces/"+p.name] = &unstructured.Unstructured{}
		for _, o := range append(p.owners(t), p.list(t, childKinds...)...) {
			now.byUID[o.GetUID()] = o
		}
		return now.converged(mode)
	})
}

func (p profile) awaitCount(t *testing.T, count int, kinds ...string) {
	t.Helper()
	harness.Eventually(t, func() error {
		found := slices.DeleteFunc(p.list(t, kinds...), isForeign)
		return harness.Expect(len(found) == count, "there are %d objects of the kinds %v, not %d", len(found), kinds, count)
	})
}

// grant gives a user access, and returns what takes it away.
func (p profile) grant(t *testing.T, user string) (revoke func()) {
	t.Helper()
	policy := parse(t, `{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {namespace: %s, name: %s, annotations: {user: %[2]s, role: edit}},
		spec: {rules: [{from: [{source: {principals: [ingress]}}], when: [{key: "request.headers[kubeflow-userid]", values: [%[2]s]}]}]}}`, p.name, user)
	harness.Create(t, policy)
	return func() { harness.Delete(t, policy) }
}

func (p profile) revokeOwner(t *testing.T) {
	t.Helper()
	harness.Delete(t, parse(t, `{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {namespace: %s, name: owner}}`, p.name))
}

// awaitAdmitted returns once that many of the controllers' policies name the user.
func (p profile) awaitAdmitted(t *testing.T, user string, count int) {
	t.Helper()
	harness.Eventually(t, func() error {
		found := slices.DeleteFunc(p.list(t, policyKind), func(o object) bool { return !strings.Contains(field(o, "spec"), user) })
		return harness.Expect(len(found) == count, "%d policies admit %s, not %d", len(found), user, count)
	})
}

func (s *slot) get(t *testing.T) object {
	t.Helper()
	owner := s.owner()
	harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(owner), owner))
	return owner
}

func (s *slot) awaitStatus(t *testing.T, text string) {
	t.Helper()
	harness.Eventually(t, func() error {
		status := field(s.get(t), "status")
		return harness.Expect(strings.Contains(status, text), "the status of %s lacks %q: %s", describe(s.owner()), text, status)
	})
}

func parse(t *testing.T, format string, args ...any) object {
	t.Helper()
	parsed := &unstructured.Unstructured{}
	harness.Must(t, yaml.Unmarshal(fmt.Appendf(nil, format, args...), parsed))
	return parsed
}

func controlledBy(owner object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
}
