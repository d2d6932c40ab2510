package notebook_test

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func TestTakeoverAdoptsEveryChildAndRestartsNothing(t *testing.T) {
	const namespace = harness.RecordedNamespace
	recording := harness.Replay(t, "testdata/takeover.json")
	controller := harness.Start(t, binary, recording.Settings)
	for _, name := range []string{"minimal", "lab", "code", "rstudio", "stopped"} {
		harness.Await(t, namespace, name, routeReady)
	}

	patched := map[string]int{}
	for _, write := range controller.Writes(t, namespace) {
		if write.ObjectRef.Resource == "events" || write.ObjectRef.Subresource == "status" {
			continue
		}
		if patched[write.String()]++; write.Verb != "patch" || write.ResponseStatus.Code != 200 || patched[write.String()] > 1 {
			t.Errorf("takeover may patch each child once, but it did: %s", write)
		}
	}
	recording.CheckUndisturbed(t)
	for _, child := range recording.Children {
		harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(child), child))
		if child.GetLabels()[owned.OwnerKindLabel] != "notebook.kubeflow.org" || len(child.GetOwnerReferences()) != 1 {
			t.Errorf("%s %s is not adopted: %v %v", child.GetKind(), child.GetName(), child.GetLabels(), child.GetOwnerReferences())
		}
	}
	if got := harness.Await[corev1.Service](t, namespace, "lab").Spec.Selector; !maps.Equal(got, map[string]string{"statefulset": "lab", "notebook-name": "lab"}) {
		t.Errorf("the adopted Service selects %v", got)
	}

	harness.Must(t, controller.Stop())
	if writes := harness.Start(t, binary, recording.Settings).Writes(t, namespace); len(writes) > 0 {
		t.Errorf("a second start wrote %v", writes)
	}
	recording.CheckUndisturbed(t)
}
