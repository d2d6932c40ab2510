//go:build istio

package istio_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/xds"
)

const (
	randomRoutes     = 300
	requestsPerRoute = 25

	backend = `
{apiVersion: v1, kind: Pod, metadata: {namespace: %[1]s, name: %[2]s, labels: {app: %[2]s}}, spec: {containers: [{name: a, image: a}]}}
---
apiVersion: v1
kind: Service
metadata: {namespace: %[1]s, name: %[2]s}
spec: {selector: {app: %[2]s}, ports: [{name: http-a, port: 80}, {name: http-b, port: 81}]}`

	ownGateways = `
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {namespace: istio-system, name: old-%[1]s}
spec: {selector: {istio: old-%[1]s}, servers: [{port: {number: 80, name: http, protocol: HTTP}, hosts: ["*"]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: istio-system, name: new-%[1]s}
spec:
  gatewayClassName: istio
  addresses: [{type: Hostname, value: istio-new-%[1]s.istio-system.svc.cluster.local}]
  listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]`
)

// Each back end has ingresses of its own, and so have the routes for "*", which a named host would hide.
func TestBothBackEndsGiveTheModelsAnswersInIstiodsConfiguration(t *testing.T) {
	namespace := string(newProfile(t, nil))
	create(t, backend, namespace, "one")
	create(t, backend, namespace, "two")
	for _, group := range []string{"any", "named"} {
		harness.Must(t, createFrom(t.Context(), "ingress.yaml", "old-"+group))
		harness.Must(t, createFrom(t.Context(), "ingress.yaml", "new-"+group))
		create(t, ownGateways, group)
	}
	t.Cleanup(func() {
		for _, kind := range []client.Object{&istiov1.VirtualService{}, &gatewayv1.HTTPRoute{}} {
			harness.Must(t, harness.Cluster.Client.DeleteAllOf(context.Background(), kind, client.InNamespace(namespace)))
		}
	})

	var checks []check
	seen := routemodel.Coverage{}
	for seed := range randomRoutes {
		s, group := routemodel.NewScenario(seed), "named"
		if s.Settings.Hosts[0] == "*" {
			group = "any"
		}
		s.Settings.IstioGateways, s.Settings.GatewayNamespace, s.Settings.GatewayName = []string{"istio-system/old-" + group}, "istio-system", "new-"+group
		service, route := s.Build(t, namespace)
		harness.Create(t, service.DeepCopy())
		if route != nil {
			harness.Create(t, route.DeepCopy())
		}
		for range requestsPerRoute {
			in := s.Request()
			want := routemodel.AsDocumented(s.Route, s.Settings, in)
			checks = append(checks, answers(seed, "old-"+group, in, want, routemodel.AsIstioReads(service, in)))
			if route != nil {
				checks = append(checks, answers(seed, "new-"+group, in, want, routemodel.AsGatewayAPIReads(route, in)))
				seen.Add(want)
			}
		}
	}
	eventually(t, checks...)
	seen.Check(t, randomRoutes)
}

func answers(seed int, ingress string, in routemodel.Request, documented, modelled routemodel.Answer) check {
	return func(mesh *xds.Mesh) error {
		gateway, err := mesh.Pod("istio-system", "istio", ingress)
		if err != nil {
			return err
		}
		answer, err := mesh.Ingress(gateway, xds.Request{Host: in.Host, Port: 80, URI: in.Path + in.Query, Header: in.Header})
		if err != nil {
			return fmt.Errorf("seed %d at %s: %w", seed, ingress, err)
		}
		var got routemodel.Answer
		if _, pod, _ := strings.Cut(answer.Pod, "/"); answer.Status == http.StatusOK {
			got = routemodel.Answer{Backend: fmt.Sprint(pod, ":", answer.Port), URI: answer.URI, Header: answer.Header, Timeout: answer.Timeout}
		} else if answer.Status != http.StatusNotFound {
			got = routemodel.RedirectTo(answer.Status, answer.Redirect.Scheme, int32(answer.Redirect.Port), answer.Redirect.URI)
		}
		diff := cmp.Diff(documented, got) + cmp.Diff(modelled, got)
		return harness.Expect(diff == "", "seed %d at %s, %+v:\n%s", seed, ingress, in, diff)
	}
}
