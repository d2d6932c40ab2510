package guard

import (
	_ "embed"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

const (
	ingress = "cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account"
	culler  = "cluster.local/ns/kubeflow/sa/notebook-controller-service-account"

	grantAnnotations = "annotations: {user: guest@example.com, role: edit}"
	onWaypoint       = "targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}]"
)

// The fixtures in capitals are shared with the tests that need a cluster.

//go:embed testdata/owner.yaml
var OwnerPolicy string

func Policy(namespace, name, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {namespace: %s, name: %s, %s}, spec: {%s}}", namespace, name, metadata, spec)
}

func Contributor(namespace, user string) string {
	return Policy(namespace, "user-"+user, grantAnnotations, "rules: ["+userRule(user)+"]")
}

func DefaultDeny(namespace string) string { return Policy(namespace, "default-deny", "", onWaypoint) }

func Service(namespace, name string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": name},
			Ports:    []corev1.ServicePort{{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80, TargetPort: intstr.FromInt32(8888)}},
		},
	}
}

// Pod has been through injection if it has the sidecar's container.
func Pod(namespace, app string, containers ...string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: app + "-0", Labels: map[string]string{"app": app, "tier": "gpu"}, Annotations: map[string]string{},
	}}
	for _, name := range append([]string{"server"}, containers...) {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: name, Image: "example.test/server"})
	}
	if slices.Contains(containers, sidecarName) {
		pod.Annotations[sidecarStatusKey] = `{"containers": ["istio-proxy"]}`
	}
	return pod
}

func userRule(user string) string {
	return fmt.Sprintf(`{from: [{source: {principals: [%s]}}], when: [{key: "request.headers[kubeflow-userid]", values: [%s@example.com]}]}`, ingress, user)
}

func parse(t *testing.T, texts ...string) []policy {
	t.Helper()
	policies := make([]policy, len(texts))
	for i, text := range texts {
		policies[i] = policy{testbed.Parse(t, "%s", text)}
	}
	return policies
}

func teamWaypoint(setting string) waypoint {
	settings := routing.DefaultSettings()
	settings.Waypoint = setting
	return waypointFor("team", settings)
}
