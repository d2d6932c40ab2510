//go:build authorino

package authorino_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const (
	always = "AUTHORINO_REQUIRED=always"
	// customPolicy takes a namespace, what the policy applies to, a provider and rules.
	customPolicy = `{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {namespace: %s, name: ask},
  spec: {action: CUSTOM, %s, provider: {name: %s}, rules: %s}}`
	onGateway = "selector: {matchLabels: {app: ingress}}"
)

// create makes objects that go when the test ends, and returns the last.
func create(t *testing.T, format string, args ...any) (last *unstructured.Unstructured) {
	t.Helper()
	for _, object := range harness.Manifests(t, "---\n# YAML, not JSON\n"+fmt.Sprintf(format, args...)) {
		harness.Create(t, object)
		t.Cleanup(func() {
			harness.Must(t, client.IgnoreNotFound(harness.Cluster.Client.Delete(context.Background(), object)))
		})
		last = object
	}
	return last
}

func patch(t *testing.T, object client.Object, text string) {
	t.Helper()
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(text))))
}

func tokenOf(t *testing.T, namespace, account string, audiences ...string) string {
	t.Helper()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: audiences}}
	holder := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}}
	harness.Must(t, harness.Cluster.Client.SubResource("token").Create(t.Context(), holder, request))
	return request.Status.Token
}

// startController runs the example until the test ends, or until it is stopped.
func startController(t *testing.T, settings ...string) *process.Process {
	command := exec.Command(process.Root("bin", "model-controller"), "--metrics-bind-address=0", "--health-probe-bind-address=0")
	command.Env = append([]string{"ROUTE_HOST_TEMPLATE={name}-{namespace}.models.example.com", "ISTIO_GATEWAY=models/gateway"}, settings...)
	return startAsController(t, command)
}

// startAsController runs the command as a ServiceAccount with the example's role.
func startAsController(t *testing.T, command *exec.Cmd) *process.Process {
	config, err := clientcmd.LoadFromFile(harness.Cluster.Kubeconfig)
	harness.Must(t, err)
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: tokenOf(t, "models", "model-controller")}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	harness.Must(t, clientcmd.WriteToFile(*config, path))
	command.Env = append(command.Env, "KUBECONFIG="+path, "PATH="+os.Getenv("PATH"))
	running, err := process.Start(command, filepath.Join(t.TempDir(), "controller.log"))
	harness.Must(t, err)
	t.Cleanup(func() {
		running.Stop()
		if t.Failed() {
			t.Log(running.Log())
		}
	})
	return running
}

// model is an exposed Service. The ServiceAccount "caller" may get it, and "stranger" may not.
type model struct {
	*testing.T
	namespace, name, host string
}

func newModel(t *testing.T) model { return modelIn(t, harness.Namespace(t), "iris") }

func modelIn(t *testing.T, namespace, name string) model {
	create(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: %[1]s, name: caller}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: %[1]s, name: stranger}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: %[1]s, name: caller},
  rules: [{apiGroups: [""], resources: [services], resourceNames: [%[2]s], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: %[1]s, name: caller},
  roleRef: {kind: Role, name: caller}, subjects: [{kind: ServiceAccount, name: caller}]}
---
{apiVersion: v1, kind: Service, metadata: {namespace: %[1]s, name: %[2]s, labels: {routing.kubeflow.org/expose: "true"}},
  spec: {selector: {component: predictor}, ports: [{name: http, port: 8080}]}}`, namespace, name)
	return model{t, namespace, name, name + "-" + namespace + ".models.example.com"}
}

func (m model) addPod(name string, withSidecar bool) *unstructured.Unstructured {
	annotations, sidecar := "{}", ""
	if withSidecar {
		annotations, sidecar = `{sidecar.istio.io/status: '{"containers": ["istio-proxy"]}'}`, ", {name: istio-proxy, image: example.test/proxy}"
	}
	return create(m.T, `{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s, labels: {component: predictor}, annotations: %s},
  spec: {serviceAccountName: stranger, containers: [{name: server, image: example.test/server}%s]}}`, m.namespace, name, annotations, sidecar)
}

// touch has the Service reconciled, as its EndpointSlices would once a new pod had an address.
func (m model) touch() {
	harness.Edit(m, m.namespace, m.name, func(service *corev1.Service) {
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, "touched", service.ResourceVersion)
	})
}

// await waits for a reason and a text in the Service's condition, and for the VirtualService to exist or not.
func (m model) await(reason, text string, routed bool) {
	m.Helper()
	harness.Await(m, m.namespace, m.name, func(service *corev1.Service) error {
		found := meta.FindStatusCondition(service.Status.Conditions, "RouteReady")
		hasRoute := harness.Exists[istiov1.VirtualService](m, m.namespace, "model-"+m.name)
		return harness.Expect(found != nil && found.Reason == reason && strings.Contains(found.Message, text) && hasRoute == routed,
			"the condition is %+v, and the route exists: %v; want %s with %q, and %v", found, hasRoute, reason, text, routed)
	})
}

func (m model) authConfig() *unstructured.Unstructured {
	m.Helper()
	config := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "authorino.kuadrant.io/v1beta3", "kind": "AuthConfig"}}
	harness.Eventually(m, func() error {
		return harness.Cluster.Client.Get(m.Context(), client.ObjectKey{Namespace: m.namespace, Name: "model-" + m.name}, config)
	})
	return config
}

// check waits until Authorino answers a request that has the token with the status.
func (m model) check(token string, status int) (response *authv3.CheckResponse) {
	m.Helper()
	request := &authv3.AttributeContext_HttpRequest{Method: http.MethodPost, Host: m.host, Path: "/v1/predict"}
	if token != "" {
		request.Headers = map[string]string{"authorization": "Bearer " + token}
	}
	harness.Eventually(m, func() (err error) {
		response, err = checks.Check(m.Context(), &authv3.CheckRequest{Attributes: &authv3.AttributeContext{Request: &authv3.AttributeContext_Request{Http: request}}})
		if err != nil {
			return err
		}
		got := int(response.GetDeniedResponse().GetStatus().GetCode())
		if response.GetOkResponse() != nil {
			got = http.StatusOK
		}
		return harness.Expect(got == status, "Authorino answers %v, want %d", response, status)
	})
	return response
}

// isProtected waits for the route, and for Authorino to admit the caller and nobody else.
func (m model) isProtected() {
	m.Helper()
	m.await("Published", "", true)
	m.check(tokenOf(m.T, m.namespace, "caller"), http.StatusOK)
	m.check(tokenOf(m.T, m.namespace, "stranger"), http.StatusForbidden)
	m.check("", http.StatusUnauthorized)
}
