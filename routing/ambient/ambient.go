package ambient

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/guard"
)

// ServiceLabels maps the name of a Service to the waypoint labels that it must have. An empty entry
// means none, and a Service without an entry keeps those that it has.
type ServiceLabels map[string]map[string]string

// CopyTo gives the Service its labels, removes those that an earlier call set and it no longer
// needs, and reports whether it changed. A label that someone else set is never touched.
func (l ServiceLabels) CopyTo(service *corev1.Service) bool {
	return guard.ServiceLabels(l).CopyTo(service)
}

// Probe lets one workload GET one path through the waypoint, as a controller must to ask a server
// whether it is idle. It is the only access that is not copied from the namespace's own grants.
type Probe struct {
	// Service is the name of one of the route's Services, and Port the number of one of its ports.
	Service string
	Port    int32
	// Principal is the caller's exact identity, as in "cluster.local/ns/kubeflow/sa/culler".
	Principal string
	// Path is the exact path, without a query.
	Path string
}

// Options say where a publisher reads Services and pods. It does not watch them: the controller must
// requeue an owner when its Service or pods change, and so usually has both in a cache already.
type Options struct {
	// Service returns a Service in the owner's namespace, or a NotFound error. Default a request to
	// the API server.
	Service func(ctx context.Context, owner client.Object, name string) (*corev1.Service, error)
	// Pods returns the pods that a Service selects, with at least their metadata, phase, IP, hostNetwork,
	// and their containers' names and ports. Default a request to the API server.
	Pods func(ctx context.Context, service *corev1.Service) ([]corev1.Pod, error)
	// Template returns the template of the owner's next pod, or nil. RequireMeshAuthorization goes by it
	// while there is no pod. Default a template without labels or annotations.
	Template func(ctx context.Context, owner client.Object) (*corev1.PodTemplateSpec, error)
}
