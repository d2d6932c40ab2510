//go:build istio

package istio_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

var apiVersions = map[string][]string{
	"v1":                           {"Namespace", "Pod", "Service", "ConfigMap", "Secret"},
	"apps/v1":                      {"Deployment", "StatefulSet"},
	"discovery.k8s.io/v1":          {"EndpointSlice"},
	"networking.k8s.io/v1":         {"NetworkPolicy", "Ingress"},
	"gateway.networking.k8s.io/v1": {"HTTPRoute"},
	"networking.istio.io/v1":       {"VirtualService", "Gateway", "DestinationRule", "ServiceEntry", "Sidecar", "WorkloadEntry"},
	"networking.istio.io/v1alpha3": {"EnvoyFilter"},
	"security.istio.io/v1":         {"AuthorizationPolicy", "PeerAuthentication", "RequestAuthentication"},
	"extensions.istio.io/v1alpha1": {"WasmPlugin"},

	"admissionregistration.k8s.io/v1": {"ValidatingWebhookConfiguration"},
}

// planter changes the cluster around a profile's Notebook, and can undo that. It names an object as in
// "Service TEAM/lab", where TEAM stands for the profile.
type planter struct {
	*testing.T
	team  profile
	undos []func()
}

func newPlanter(t *testing.T, team profile) *planter {
	p := &planter{T: t, team: team}
	t.Cleanup(p.undo)
	return p
}

func (p *planter) undo() {
	for _, undo := range slices.Backward(p.undos) {
		undo()
	}
	p.undos = nil
}

func (p *planter) parse(text string) (fields map[string]any) {
	harness.Must(p, yaml.Unmarshal([]byte("{"+strings.ReplaceAll(text, "TEAM", string(p.team))+"}"), &fields))
	return fields
}

func (p *planter) object(name string) *unstructured.Unstructured {
	kind, key, _ := strings.Cut(strings.ReplaceAll(name, "TEAM", string(p.team)), " ")
	object := &unstructured.Unstructured{}
	for version, kinds := range apiVersions {
		if slices.Contains(kinds, kind) {
			object.SetAPIVersion(version)
		}
	}
	namespace, own, _ := strings.Cut(key, "/")
	object.SetKind(kind)
	object.SetNamespace(namespace)
	object.SetName(own)
	return object
}

func (p *planter) get(name string) *unstructured.Unstructured {
	object := p.object(name)
	harness.Must(p, harness.Cluster.Client.Get(context.Background(), client.ObjectKeyFromObject(object), object))
	return object
}

// add gives a name that ends in "-" a generated end.
func (p *planter) add(name, fields string) {
	p.Helper()
	head := p.object(name)
	object := &unstructured.Unstructured{Object: p.parse(fields)}
	object.SetGroupVersionKind(head.GroupVersionKind())
	object.SetNamespace(head.GetNamespace())
	if strings.HasSuffix(name, "-") {
		object.SetGenerateName(head.GetName())
	} else {
		object.SetName(head.GetName())
	}
	harness.Create(p, object)
	p.undos = append(p.undos, func() {
		harness.Must(p, client.IgnoreNotFound(harness.Cluster.Client.Delete(context.Background(), object, client.GracePeriodSeconds(0))))
	})
}

func (p *planter) remove(name string) {
	object := p.get(name)
	harness.Delete(p, object)
	object.SetResourceVersion("")
	p.undos = append(p.undos, func() { harness.Must(p, harness.Cluster.Client.Create(context.Background(), object)) })
}

// patch takes a merge patch.
func (p *planter) patch(name, fields string) {
	p.Helper()
	text, err := yaml.YAMLToJSON([]byte("{" + strings.ReplaceAll(fields, "TEAM", string(p.team)) + "}"))
	harness.Must(p, err)
	p.change(name, func(object *unstructured.Unstructured) error {
		return harness.Cluster.Client.Patch(p.Context(), object, client.RawPatch(types.MergePatchType, text))
	})
}

func (p *planter) change(name string, write func(*unstructured.Unstructured) error) {
	p.Helper()
	before := p.get(name)
	harness.Must(p, write(before.DeepCopy()))
	p.undos = append(p.undos, func() {
		harness.Must(p, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			now := p.get(name)
			before.SetUID(now.GetUID())
			before.SetResourceVersion(now.GetResourceVersion())
			before.SetManagedFields(nil)
			return harness.Cluster.Client.Update(context.Background(), before)
		}))
	})
}

const (
	labRoute   = "VirtualService TEAM/notebook-TEAM-lab"
	labService = "Service TEAM/lab"
	labPod     = "Pod TEAM/lab-0"
	ownerGrant = "AuthorizationPolicy TEAM/ns-owner-access-istio"
	theGateway = "Gateway kubeflow/kubeflow-gateway"
)

// setInRule sets fields in each rule of the Notebook's route that forwards.
func (p *planter) setInRule(fields string) {
	p.Helper()
	p.change(labRoute, func(route *unstructured.Unstructured) error {
		rules, _, _ := unstructured.NestedSlice(route.Object, "spec", "http")
		for _, entry := range rules {
			if rule, _ := entry.(map[string]any); rule["route"] != nil {
				maps.Copy(rule, p.parse(fields))
				maps.DeleteFunc(rule, func(_ string, value any) bool { return value == nil })
			}
		}
		harness.Must(p, unstructured.SetNestedSlice(route.Object, rules, "spec", "http"))
		return harness.Cluster.Client.Update(p.Context(), route)
	})
}

// setInMesh sets fields of the mesh's configuration.
func (p *planter) setInMesh(fields string) {
	p.change("ConfigMap istio-system/istio", func(stored *unstructured.Unstructured) error {
		var mesh map[string]any
		before, _, _ := unstructured.NestedString(stored.Object, "data", "mesh")
		harness.Must(p, yaml.Unmarshal([]byte(before), &mesh))
		maps.Copy(mesh, p.parse(fields))
		after, err := yaml.Marshal(mesh)
		harness.Must(p, err)
		harness.Must(p, unstructured.SetNestedField(stored.Object, string(after), "data", "mesh"))
		return harness.Cluster.Client.Update(p.Context(), stored)
	})
}

// addServer returns once a pod and a Service of the name are ready in istio-system.
func (p *planter) addServer(name string) {
	p.add("Pod istio-system/"+name, fmt.Sprintf("metadata: {labels: {app: %s}}, spec: {containers: [{name: a, image: a, ports: [{containerPort: 4180}]}]}", name))
	p.add("Service istio-system/"+name, fmt.Sprintf("spec: {selector: {app: %s}, ports: [{name: http, port: 80, targetPort: 4180}]}", name))
	harness.Await[corev1.Pod](p, "istio-system", name, func(pod *corev1.Pod) error { return harness.Expect(pod.Status.PodIP != "", "it has not started") })
}

// addLogin does as Kubeflow: a provider turns the cookie into a token, and the gateway refuses a request without one.
func (p *planter) addLogin() {
	const exempt = "to: [{operation: {notPaths: [/dex/*, /oauth2/*]}}]"
	p.addServer("oauth2-proxy")
	p.setInMesh(`extensionProviders: [{name: oauth2-proxy, envoyExtAuthzHttp: {service: oauth2-proxy.istio-system.svc.cluster.local, port: 80, headersToUpstreamOnAllow: [authorization]}}]`)
	p.add("AuthorizationPolicy istio-system/oauth2-proxy", "spec: {"+atIngress+`, action: CUSTOM, provider: {name: oauth2-proxy},
  rules: [{when: [{key: "request.headers[authorization]", notValues: ["*"]}], `+exempt+"}]}")
	p.add("AuthorizationPolicy istio-system/require-token", "spec: {"+atIngress+`, action: DENY, rules: [{from: [{source: {notRequestPrincipals: ["*"]}}], `+exempt+"}]}")
	p.add("NetworkPolicy istio-system/oauth2-proxy", "spec: {podSelector: {matchLabels: {app: oauth2-proxy}}, ingress: [{from: [{podSelector: {matchLabels: {istio: ingressgateway}}}]}]}")
}

const atIngress = "selector: {matchLabels: {istio: ingressgateway}}"
