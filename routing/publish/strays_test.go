//go:build !unit

package publish_test

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// leaveBehind stores what a publisher with that central namespace made, in a namespace that none watches.
func (f *fixture) leaveBehind(former string, padding int) {
	f.Helper()
	route := f.route
	route.Namespace = former
	stored, err := routing.BuildHTTPRoute(f.owner.Namespace, route, centralIn(""))
	testbed.Must(f, err)
	stored.Labels = map[string]string{"routing.kubeflow.org/owner-kind": "configmap", "routing.kubeflow.org/owner-namespace": f.owner.Namespace}
	stored.Annotations = map[string]string{"routing.kubeflow.org/child": "lab/" + former + "/" + stored.Name}
	stored.Annotations["example.test/notes"] = strings.Repeat("x", padding)
	testbed.Must(f, f.client.Create(f.Context(), stored))
	f.copyOf(stored, former, stored.Name+"-copy")
}

func strayIsNeverGrantedAndGoesOnceReplaced(f *fixture) {
	home, former := f.owner.Namespace, f.otherNamespace()
	stray := "HTTPRoute/" + home + ".lab"
	f.leaveBehind(former, 0)
	publisher := f.publisherWith(centralIn(""))
	f.publishUntil(publisher, publish.Pending, "AwaitingGateway")
	f.checkHolds(home, "HTTPRoute/lab")
	f.checkHolds(former, stray, stray+"-copy")
	f.publishAll(publisher, f.owner, "Ready/Published", f.route)
	f.checkHolds(former, stray+"-copy")
}

func strayGoesWithItsBackEnd(f *fixture) {
	former := f.otherNamespace()
	f.leaveBehind(former, 0)
	f.publishUntil(f.publisher(true, false), publish.Ready, "Published")
	f.checkHolds(former, "HTTPRoute/"+f.owner.Namespace+".lab-copy")
}

func largeStrayGoesToo(f *fixture) {
	former := f.otherNamespace()
	f.leaveBehind(former, 100<<10)
	f.publishAll(f.publisherWith(centralIn("")), f.owner, "Ready/Published", f.route)
	f.checkHolds(former, "HTTPRoute/"+f.owner.Namespace+".lab-copy")
}

func strayGrantGoesOnlyWithItsOwner(f *fixture) {
	unlisted := f.otherNamespace()
	name := f.owner.Namespace + ".shared.from." + f.owner.Namespace
	testbed.Must(f, f.client.Create(f.Context(), &gatewayv1beta1.ReferenceGrant{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: unlisted, Name: name,
			Labels:      map[string]string{"routing.kubeflow.org/owner-kind": "configmap", "routing.kubeflow.org/owner-namespace": f.owner.Namespace},
			Annotations: map[string]string{"routing.kubeflow.org/child": "lab/" + unlisted + "/" + name},
		},
		Spec: gatewayv1beta1.ReferenceGrantSpec{
			From: []gatewayv1beta1.ReferenceGrantFrom{{Group: gatewayv1beta1.GroupName, Kind: "HTTPRoute", Namespace: gatewayv1beta1.Namespace(f.owner.Namespace)}},
			To:   []gatewayv1beta1.ReferenceGrantTo{{Kind: "Service"}},
		},
	}))
	f.route.Rules[0] = routing.Rule{Prefix: "/lab/", Backends: []routing.Backend{{Name: "shared", Namespace: unlisted, Port: 80}}}
	f.publishAll(f.publisherWith(centralIn("")), f.owner, "Ready/Published", f.route)
	f.checkHolds(unlisted, "ReferenceGrant/"+name)
	testbed.Must(f, f.client.Delete(f.Context(), f.owner))
	testbed.Eventually(f, func() error { return f.holds(unlisted) })
}
