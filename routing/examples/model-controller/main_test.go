//go:build !unit

package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

// e2e/authorino tests the example with Authorino.
func TestALabelledServiceIsPublishedWhereAuthorinoIsMissing(t *testing.T) {
	c := start(t)
	c.awaitIris("Published", "iris.team.example.com:8080", 2)

	pod := c.create(`{apiVersion: v1, kind: Pod, metadata: {namespace: team, name: iris, labels: {app: iris}},
		spec: {hostNetwork: true, containers: [{name: a, image: a}]}}`)
	service := c.parse("{apiVersion: v1, kind: Service, metadata: {namespace: team, name: iris}}")
	c.must(c.Get(t.Context(), client.ObjectKeyFromObject(service), service))
	slice := c.create(fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, metadata: {namespace: team, name: iris,
		labels: {%s: "true"}, ownerReferences: [{apiVersion: v1, kind: Service, name: iris, uid: %s, controller: true}]}}`, exposeLabel, service.GetUID()))
	c.awaitIris("OutsideMesh", "", 1)
	c.must(c.Delete(t.Context(), pod))
	c.must(c.Delete(t.Context(), slice))
	c.awaitIris("Published", "iris.team.example.com:8080", 2)

	c.patch(service, `{"spec": {"type": "ExternalName", "externalName": "model.rival.svc.cluster.local"}}`)
	c.awaitIris("UnsupportedService", "", 1)
	c.await("Warning UnsupportedService", func() string {
		var events corev1.EventList
		// The API server may have a Warning of its own about a Service that was made just after its start.
		c.must(c.List(t.Context(), &events, client.InNamespace("team"), client.MatchingFields{"reason": "UnsupportedService"}))
		if len(events.Items) == 0 {
			return ""
		}
		return events.Items[0].Type + " " + events.Items[0].Reason
	})
	c.patch(service, `{"spec": {"type": "ClusterIP", "externalName": null}}`)
	c.awaitIris("Published", "iris.team.example.com:8080", 2)

	c.patch(service, `{"metadata": {"labels": {"`+exposeLabel+`": null}}}`)
	c.awaitIris("", "", 0)
	c.await("<nil> 0", func() string {
		return fmt.Sprint(c.Get(t.Context(), client.ObjectKeyFromObject(service), service), len(service.GetLabels()))
	})
}

type cluster struct {
	client.Client
	t *testing.T
}

// start runs the controller under the role that it ships with.
func start(t *testing.T) cluster {
	ctrl.SetLogger(logr.Discard())
	admin := routingtest.Start(t)
	c := cluster{t: t}
	var err error
	c.Client, err = client.New(admin, client.Options{})
	c.must(err)
	for _, file := range []string{"role.yaml", "testdata/cluster.yaml"} {
		text, err := os.ReadFile(file)
		c.must(err)
		for document := range strings.SplitSeq(string(text), "---\n") {
			c.create(document)
		}
	}
	c.must(routingtest.CreateGateways(t.Context(), admin, routing.Settings{Waypoint: "team/waypoint"}))
	settings, err := readSettings(flag.NewFlagSet("", flag.ContinueOnError), []string{
		"--route-host-template= {name}.{namespace}.Example.com ", "--ambient-waypoint=./waypoint", "--metrics-bind-address=0", "--health-probe-bind-address=0",
	})
	c.must(err)
	user := rest.CopyConfig(admin)
	user.Impersonate.UserName = "model-controller"
	mgr, err := newManager(user, settings)
	c.must(err)
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { c.must(<-stopped) })
	return c
}

// awaitIris waits for the reason in the Service's status, the only route, and the number of policies made.
func (c cluster) awaitIris(reason, route string, policies int) {
	c.t.Helper()
	c.await(fmt.Sprint(reason, "|", route, "|", policies), func() string {
		var reason, route string
		service, routes := &corev1.Service{}, &istiov1.VirtualServiceList{}
		c.must(c.Get(c.t.Context(), client.ObjectKey{Namespace: "team", Name: "iris"}, service))
		if condition := meta.FindStatusCondition(service.Status.Conditions, "RouteReady"); condition != nil {
			reason = condition.Reason
		}
		c.must(c.List(c.t.Context(), routes))
		for _, found := range routes.Items {
			route += fmt.Sprint(found.Spec.Hosts[0], ":", found.Spec.Http[0].Route[0].Destination.Port.Number)
		}
		return fmt.Sprint(reason, "|", route, "|", c.count("security.istio.io/v1", "AuthorizationPolicy"))
	})
}

func (c cluster) await(want string, read func() string) {
	c.t.Helper()
	var got string
	if wait.PollUntilContextTimeout(c.t.Context(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		got = read()
		return got == want, nil
	}) != nil {
		c.t.Fatalf("got %q, want %q", got, want)
	}
}

func (c cluster) count(apiVersion, kind string) int {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
	c.must(c.List(c.t.Context(), list, client.HasLabels{"routing.kubeflow.org/owner-kind"}))
	return len(list.Items)
}

func (c cluster) parse(text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	c.must(yaml.Unmarshal([]byte(text), object))
	return object
}

func (c cluster) create(text string) *unstructured.Unstructured {
	object := c.parse(text)
	c.must(c.Create(c.t.Context(), object))
	return object
}

func (c cluster) patch(object client.Object, patch string) {
	c.must(c.Patch(c.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (c cluster) must(err error) {
	if c.t.Helper(); err != nil {
		c.t.Fatal(err)
	}
}
