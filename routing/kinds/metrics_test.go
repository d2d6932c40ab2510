//go:build !unit

package kinds_test

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
)

func TestTheGaugeCountsAKindWhileItIsWantedAndMissing(t *testing.T) {
	admin := newWidgets(t)
	// The gauge is shared with the tests beside this one, and tells kinds apart by name.
	admin.kind.Kind = "Gadget"
	admin.crd = testbed.CRD(admin.kind.Group, admin.kind.Kind, apiextensionsv1.NamespaceScoped, "v1")
	await := func(notServed, forbidden float64) {
		t.Helper()
		testbed.AwaitGauge(t, "kubeflow_routing_missing_kinds", labels.Set{"kind": "Gadget", "cause": "not_served"}, notServed)
		testbed.AwaitGauge(t, "kubeflow_routing_missing_kinds", labels.Set{"kind": "Gadget", "cause": "forbidden"}, forbidden)
	}
	admin.watch(t, nil, kinds.Options{Unwanted: true})
	admin.owner.Await(t, "missing/", "")
	await(0, 0)
	admin.Stop()

	admin.watch(t, nil, kinds.Options{})
	stranger := &widgets{owner: admin.owner, kind: admin.kind}
	user, _ := testbed.User(t, testbed.Rule("list watch", "", "configmaps"))
	stranger.watch(t, user, kinds.Options{})
	await(2, 0)
	testbed.Install(t, admin.crd)
	await(0, 1)
	stranger.Stop()
	await(0, 0)
}
