//go:build !unit

package publish_test

import (
	"fmt"
	"slices"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

func routeTo(name string) routing.Route {
	return routing.Route{Name: name, Rules: []routing.Rule{{Prefix: "/" + name + "/", Service: name, Port: 80}}}
}

func bothBackEnds() routing.Settings {
	settings := routing.DefaultSettings()
	settings.UseGatewayAPI = true
	return settings
}

func (f *fixture) publisherWith(settings routing.Settings, options ...publish.Option) *publish.Publisher {
	publisher, err := publish.New(f.manager, &corev1.ConfigMap{}, settings, options...)
	testbed.Must(f, err)
	testbed.Watch(f, publisher)
	return publisher
}

// publishAll plays a gateway that accepts every HTTPRoute, until the outcome is as in "Ready/Published".
func (f *fixture) publishAll(publisher *publish.Publisher, owner client.Object, want string, routes ...routing.Route) (outcome publish.Outcome) {
	f.Helper()
	testbed.Eventually(f, func() (err error) {
		if outcome, err = publisher.PublishAll(f.Context(), owner, routes); err != nil || string(outcome.State)+"/"+outcome.Reason == want {
			return err
		}
		for _, object := range outcome.Objects {
			key := client.ObjectKey{Namespace: object.Namespace, Name: object.Name}
			if key.Namespace == "" {
				key.Namespace = owner.GetNamespace()
			}
			if object.Kind == "HTTPRoute" {
				testbed.Must(f, routingtest.AcceptHTTPRoute(f.Context(), f.client, key))
			}
		}
		return fmt.Errorf("the outcome is %+v, not %s", outcome, want)
	})
	return outcome
}

// stored returns the route objects and grants in a namespace, by names such as "HTTPRoute/lab".
func (f *fixture) stored(namespace string) map[string]client.Object {
	f.Helper()
	found := map[string]client.Object{}
	for kind, list := range map[string]client.ObjectList{
		"HTTPRoute": &gatewayv1.HTTPRouteList{}, "ReferenceGrant": &gatewayv1beta1.ReferenceGrantList{}, "VirtualService": &istiov1.VirtualServiceList{},
	} {
		testbed.Must(f, f.client.List(f.Context(), list, client.InNamespace(namespace)))
		testbed.Must(f, meta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(client.Object); ok {
				found[kind+"/"+object.GetName()] = object
			}
			return nil
		}))
	}
	return found
}

func (f *fixture) holds(namespace string, want ...string) error {
	var names []string
	for name := range f.stored(namespace) {
		names = append(names, name)
	}
	slices.Sort(names)
	return testbed.Equal("the objects in "+namespace, strings.Join(names, " "), strings.Join(want, " "))
}

func (f *fixture) checkHolds(namespace string, want ...string) {
	f.Helper()
	testbed.Must(f, f.holds(namespace, want...))
}

// versions changes whenever an object in one of the namespaces is written.
func (f *fixture) versions(namespaces ...string) string {
	versions := map[string]string{}
	for _, namespace := range namespaces {
		for name, object := range f.stored(namespace) {
			versions[namespace+"/"+name] = object.GetResourceVersion()
		}
	}
	return fmt.Sprint(versions)
}
