//go:build istio

package istio_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// routeAPI is a back end. Each has an ingress of its own for each gateway, with this at the start of its name.
type routeAPI string

const (
	virtualServiceAPI routeAPI = "old-"
	httpRouteAPI      routeAPI = "new-"

	ownGateways = `
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {namespace: istio-system, name: %[1]s}
spec: {selector: {istio: old-%[1]s}, servers: [{port: {number: 80, name: http, protocol: HTTP}, hosts: ["*"]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: istio-system, name: %[1]s}
spec:
  gatewayClassName: istio
  addresses: [{type: Hostname, value: istio-new-%[1]s.istio-system.svc.cluster.local}]
  listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]`
)

func (api routeAPI) ingressOf(gateway string) string { return string(api) + path.Base(gateway) }

// prepareIngresses makes the gateways, and the Services, each with a pod of the same name.
func prepareIngresses(t *testing.T, services routemodel.Services) {
	c := harness.Cluster.Client
	routemodel.CreateNamespaces(t, c)
	for _, gateway := range []string{routemodel.Public, routemodel.Inner} {
		harness.Must(t, createFrom(t.Context(), "ingress.yaml", virtualServiceAPI.ingressOf(gateway)))
		harness.Must(t, createFrom(t.Context(), "ingress.yaml", httpRouteAPI.ingressOf(gateway)))
		create(t, ownGateways, path.Base(gateway))
	}
	// Kubeflow hides other namespaces' Services from a sidecar, and their routes for the mesh with them.
	routemodel.Create(t, c, &istiov1.Sidecar{ObjectMeta: metav1.ObjectMeta{Namespace: "kubeflow", Name: "mesh-caller"}, Spec: istioapi.Sidecar{
		WorkloadSelector: &istioapi.WorkloadSelector{Labels: map[string]string{"app": "dashboard"}},
		Egress:           []*istioapi.IstioEgressListener{{Hosts: []string{"*/*"}}},
	}})
	for key, ports := range services {
		harness.Await[corev1.ServiceAccount](t, key.Namespace, "default")
		meta := metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{"app": key.Name}}
		// The pod is only an address, so it counts whether or not it is on a Node.
		service := &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: meta.Labels, PublishNotReadyAddresses: true}}
		for _, port := range ports {
			service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: fmt.Sprint("http-", port), Port: port})
		}
		routemodel.Create(t, c, service, &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}}})
	}
}

// answers passes if the request gets each of the answers, and goes down every branch of a split.
func (api routeAPI) answers(in routemodel.Request, wanted ...routemodel.Answer) check {
	return func(mesh *xds.Mesh) error {
		shares := routemodel.Shares{}
		var branches []routemodel.Answer
		for choice, weights := 0, []int32{1}; choice < len(weights); choice++ {
			answer, err := api.follow(mesh, in, choice)
			if err == nil && answer.Status >= http.StatusInternalServerError {
				err = fmt.Errorf("status %d after %q, with the cluster %q", answer.Status, answer.Hops, answer.Cluster)
			}
			if err != nil {
				return fmt.Errorf("%+v at %s: %w", in, api.ingressOf(in.Gateway), err)
			}
			if len(answer.Weights) > 0 {
				weights = answer.Weights
			}
			if namespace, name, reached := strings.Cut(answer.Pod, "/"); reached {
				shares[routing.Backend{Namespace: namespace, Name: name, Port: int32(answer.Port)}] += weights[choice]
			}
			branches = append(branches, asModelled(answer))
		}
		for _, got := range branches {
			got.Backends = shares.Reduced()
			for _, want := range wanted {
				if diff := routemodel.Diff(want.OnServices(), got); diff != "" {
					return fmt.Errorf("%+v at %s:\n%s", in, api.ingressOf(in.Gateway), diff)
				}
			}
		}
		return nil
	}
}

func (api routeAPI) follow(mesh *xds.Mesh, in routemodel.Request, choice int) (xds.Answer, error) {
	namespace, label, value, send := "istio-system", "istio", api.ingressOf(in.Gateway), mesh.Ingress
	if in.Gateway == routemodel.Mesh {
		namespace, label, value, send = "kubeflow", "app", "dashboard", mesh.From
	}
	pod, err := mesh.Pod(namespace, label, value)
	if err != nil {
		return xds.Answer{}, err
	}
	return send(pod, xds.Request{Host: in.Host, Port: 80, URI: in.Path + in.Query, Header: in.Header, ResponseHeader: routemodel.ServerHeader(), Choice: choice})
}

func asModelled(answer xds.Answer) routemodel.Answer {
	switch answer.Status {
	case http.StatusOK:
		return routemodel.Answer{Host: answer.Host, URI: answer.URI, Header: answer.Header, Timeout: answer.Timeout, ResponseHeader: answer.ResponseHeader}
	case http.StatusNotFound:
		return routemodel.Answer{}
	}
	return routemodel.RedirectTo(answer.Status, answer.Redirect.Scheme, answer.Redirect.Host, int32(answer.Redirect.Port), answer.Redirect.URI)
}
