package faults_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// backup is a profile's objects, as Velero keeps them.
type backup struct{ children, owners []object }

// fromBackup returns a copy without owner references, UID and status, and with the texts replaced in pairs.
func fromBackup(t *testing.T, stored object, namespace string, replacements ...string) object {
	t.Helper()
	text, err := stored.MarshalJSON()
	harness.Must(t, err)
	restored := parse(t, "%s", strings.NewReplacer(replacements...).Replace(string(text)))
	name, labels, annotations := restored.GetName(), restored.GetLabels(), restored.GetAnnotations()
	delete(restored.Object, "metadata")
	delete(restored.Object, "status")
	unstructured.RemoveNestedField(restored.Object, "spec", "clusterIP")
	unstructured.RemoveNestedField(restored.Object, "spec", "clusterIPs")
	restored.SetNamespace(namespace)
	restored.SetName(name)
	restored.SetLabels(labels)
	restored.SetAnnotations(annotations)
	return restored
}

// The makers of a backup turn a child of today's into their own. The result is nil if they make no such child.
var makers = map[string]func(object) object{
	"this release":     func(child object) object { return child },
	"the last release": func(child object) object { return without(child, "routing.kubeflow.org/child") },
	"Kubeflow": func(child object) object {
		if child.GetKind() == policyKind {
			return nil
		}
		return without(child, "routing.kubeflow.org/")
	},
}

func without(child object, keyPrefix string) object {
	if child.GetKind() == "Pod" || child.GetKind() == "ReplicaSet" {
		return child
	}
	labels, annotations := child.GetLabels(), child.GetAnnotations()
	for _, keys := range []map[string]string{labels, annotations} {
		maps.DeleteFunc(keys, func(key, _ string) bool { return strings.HasPrefix(key, keyPrefix) })
	}
	child.SetLabels(labels)
	child.SetAnnotations(annotations)
	return child
}

// restore creates the children, and the owners once the pods run. It returns the children's UIDs.
func (b backup) restore(t *testing.T, into profile, maker func(object) object) map[string]types.UID {
	t.Helper()
	for _, stored := range b.children {
		if child := maker(fromBackup(t, stored, into.name)); child != nil {
			harness.Create(t, child)
		}
	}
	harness.Eventually(t, func() error {
		waiting := slices.DeleteFunc(into.list(t, "StatefulSet", "Deployment"), func(o object) bool { return field(o, "status.readyReplicas") == "1" })
		return harness.Expect(len(waiting) == 0 && len(into.list(t, "Pod")) == len(b.owners), "%d workloads are not ready", len(waiting))
	})
	restored := into.uids(t, childKinds...)
	for _, stored := range b.owners {
		harness.Create(t, fromBackup(t, stored, into.name))
	}
	return restored
}

func TestARestoreFromABackup(t *testing.T) {
	begin(t)
	source := newProfile(t)
	source.slots.fill(t)
	harness.Must(t, source.viewer.edit(t.Context(), `{"spec": {"podSpec": {"containers": [{"name": "server", "image": "example.test/echo:1", "args": ["edition-#"],
		"env": [{"name": "FB_BASEURL", "value": "/pvcviewers/`+source.name+"/"+source.viewer.owner().GetName()+`/"}]}]}}}`))
	source.grant(t, "guest")
	source.awaitConverged(t, harness.Both)
	source.awaitAdmitted(t, "guest", len(source.slots))
	// An old ReplicaSet without pods adds nothing.
	children := slices.DeleteFunc(source.list(t, childKinds...), func(o object) bool { return field(o, "spec.replicas") == "0" })
	b := backup{children, source.owners(t)}

	for name, maker := range makers {
		t.Run("of "+name+", under another namespace name", func(t *testing.T) {
			t.Parallel()
			p := newProfile(t)
			restored := b.restore(t, p, maker)
			p.notebook.awaitStatus(t, `"reason":"RestartNeeded"`)
			p.workspace.awaitStatus(t, "Stop and start it")
			p.viewer.awaitStatus(t, `"reason":"PrefixMismatch"`)
			p.awaitAdmitted(t, "owner@example.com", len(p.slots))
			p.awaitAdmitted(t, "guest", 0)
			harness.Eventually(t, func() error {
				stale := slices.DeleteFunc(p.list(t, "VirtualService", "HTTPRoute", "RoleBinding"), func(o object) bool {
					return !strings.Contains(field(o, "spec")+field(o, "subjects"), source.name)
				})
				return harness.Expect(len(stale) == 0, "%d children still name the old namespace", len(stale))
			})
			checkKept(t, restored, p)

			harness.Must(t, p.viewer.edit(t.Context(), p.viewer.kind.editPod))
			for _, s := range []*slot{p.notebook, p.workspace} {
				harness.Must(t, s.edit(t.Context(), s.kind.stop))
				harness.Eventually(t, func() error { return harness.Expect(len(p.childrenOf(t, s, "Pod")) == 0, "the pod is not stopped") })
				harness.Must(t, s.edit(t.Context(), s.kind.start))
			}
			p.awaitConverged(t, harness.Both)
		})
		t.Run("of "+name+", where routes must be withdrawn", func(t *testing.T) {
			t.Parallel()
			p, b := newProfile(t), b
			p.revokeOwner(t)
			b.owners = slices.Clone(b.owners)
			b.owners[2] = b.owners[2].DeepCopy()
			unstructured.RemoveNestedField(b.owners[2].Object, "spec", "networking")
			b.restore(t, p, maker)
			p.awaitCount(t, 0, "VirtualService", "HTTPRoute")
			p.awaitAdmitted(t, "@example.com", 0)
			harness.Eventually(t, func() error {
				left := p.childrenOf(t, p.viewer, "Service", policyKind)
				return harness.Expect(len(left) == 0, "a viewer without networking has %d Services and policies", len(left))
			})
		})
	}
}

// checkKept wants each restored child adopted, and none made beside it.
func checkKept(t *testing.T, restored map[string]types.UID, p profile) {
	t.Helper()
	harness.Eventually(t, func() error {
		ownerless := slices.DeleteFunc(p.list(t, childKinds...), func(o object) bool { return len(o.GetOwnerReferences()) > 0 })
		return harness.Expect(len(ownerless) == 0, "%d children have no owner", len(ownerless))
	})
	now := p.uids(t, childKinds...)
	// Kubeflow makes no policies.
	maps.DeleteFunc(now, func(name string, _ types.UID) bool {
		return restored[name] == "" && strings.HasPrefix(name, policyKind)
	})
	checkSame(t, restored, now)
}

func TestOwnersAreDeletedWithTheirChildrenOrphanedAndCreatedAgain(t *testing.T) {
	f, order := begin(t), random(t, "restores")
	kept := slices.DeleteFunc(slices.Clone(residents), func(s *slot) bool { return !s.isKept() })
	keptChildren := func() map[string]types.UID {
		uids := profile{name: home}.uids(t, childKinds...)
		maps.DeleteFunc(uids, func(name string, _ types.UID) bool { return !strings.Contains(name, "-kept") })
		return uids
	}
	before := keptChildren()
	for range length(1, 10) {
		users := startStream(t, slices.DeleteFunc(slices.Clone(residents), (*slot).isKept), everyday)
		for _, i := range order.Perm(len(kept)) {
			stored := kept[i].get(t)
			harness.Delete(t, stored, client.PropagationPolicy(metav1.DeletePropagationOrphan))
			if order.IntN(2) == 0 {
				f.restart(t, i)
			}
			eventually(t, func() error { return harness.Cluster.Client.Create(t.Context(), fromBackup(t, stored, home)) })
			users.await(t, length(2, 10))
		}
		users.stop()
		f.checkInvariants(t)
	}
	checkSame(t, before, keptChildren())
}
