package trace

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// server is a Service's port with what stands behind it.
type server struct {
	service *corev1.Service
	port    corev1.ServicePort
	pods    []corev1.Pod
	// unread is set if the pods may not be listed.
	unread error
}

// pod returns the one that would get the request, or nil.
func (s server) pod() *corev1.Pod {
	if ready := firstReady(s.pods); ready != nil || len(s.pods) == 0 {
		return ready
	}
	return &s.pods[0]
}

// targetPort is zero if no container has the port's name.
func (s server) targetPort() int32 {
	if name := s.port.TargetPort.StrVal; name != "" && s.pod() != nil {
		for _, container := range slices.Concat(s.pod().Spec.Containers, s.pod().Spec.InitContainers) {
			if i := slices.IndexFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.Name == name }); i >= 0 {
				return container.Ports[i].ContainerPort
			}
		}
	}
	return s.port.TargetPort.IntVal
}

func (w *walk) checkBackend(ctx context.Context, backend routes.Backend, c candidate, e runningGateway) {
	ifMissing := http.StatusServiceUnavailable
	if c.route.Kind == routes.HTTPRoute {
		ifMissing = http.StatusInternalServerError // as the Gateway API requires
	}
	if backend.Other != "" {
		w.unknown(stepService, "The request goes to %s, which is not a Service, so the trace ends here", backend.Other)
		return
	}
	s, name := server{service: &corev1.Service{}}, "Service "+backend.Service.String()
	err := w.cluster.Get(ctx, backend.Service, s.service)
	if read.Absent(err) {
		w.reportMissingChild(ctx, stepService, "ServiceNotFound", ifMissing, "Create it, or check that its controller runs.", name+" does not exist")
		return
	}
	if w.unread(stepService, err) {
		return
	}
	spec := &s.service.Spec
	if spec.Type == corev1.ServiceTypeExternalName {
		w.unknown(stepService, "%s stands for %s, so the trace ends here", name, spec.ExternalName)
		return
	}
	i := slices.IndexFunc(spec.Ports, func(port corev1.ServicePort) bool {
		return port.Port == backend.Port || backend.Port == 0 && len(spec.Ports) == 1
	})
	if i < 0 {
		var ports []string
		for _, port := range spec.Ports {
			ports = append(ports, fmt.Sprint(port.Port))
		}
		w.broken(stepService, "PortNotFound", ifMissing, "Make the route's port and the Service's agree.", "%s has no port %d, only %s", name, backend.Port, shortList(ports))
		return
	}
	s.port = spec.Ports[i]
	s.pods, s.unread = w.pods(ctx, s.service.Namespace, spec.Selector)
	w.checkMesh(ctx, s, c.rule, e)

	workloads, err := w.workloads(ctx, s.service.Namespace)
	selected := slices.DeleteFunc(slices.Clone(workloads), func(found podOwner) bool {
		return len(spec.Selector) == 0 || !labels.SelectorFromValidatedSet(spec.Selector).Matches(found.podLabels)
	})
	switch sibling := siblingOf(s.service, workloads); {
	case len(spec.Selector) > 0 && len(s.pods)+len(selected) == 0 && sibling != nil:
		w.broken(stepService, "SelectorMismatch", http.StatusServiceUnavailable, "Correct the selector, and find who changed it: kubectl get service "+
			s.service.Name+" --namespace "+s.service.Namespace+" --output yaml --show-managed-fields",
			"%s selects %s, but the pods of %s have the labels %s", name, labels.Set(spec.Selector), sibling.name, sibling.podLabels)
		return
	case s.pod() != nil && s.targetPort() == 0:
		w.broken(stepService, "TargetPortNotFound", http.StatusServiceUnavailable, "Give the container's port that name, or the Service a number.",
			"%s sends to the port named %s, which pod %s lacks", name, s.port.TargetPort.StrVal, s.pod().Name)
	default:
		w.ok(stepService, "%s, port %d to %s", name, s.port.Port, s.port.TargetPort.String())
	}
	w.checkEndpoints(ctx, s)
	if len(spec.Selector) > 0 && !w.unread(stepPod, s.unread) {
		w.checkPods(ctx, s, selected, err)
	}
}

func (w *walk) checkEndpoints(ctx context.Context, s server) {
	var all discoveryv1.EndpointSliceList
	if w.unread(stepEndpoints, w.cluster.List(ctx, &all, client.InNamespace(s.service.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: s.service.Name})) {
		return
	}
	var ready int
	for _, slice := range all.Items {
		hasPort := slices.ContainsFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool { return ptr.Deref(port.Name, "") == s.port.Name })
		for _, endpoint := range slice.Endpoints {
			if hasPort && ptr.Deref(endpoint.Conditions.Ready, true) {
				ready++
			}
		}
	}
	if ready > 0 {
		w.ok(stepEndpoints, "%d ready", ready)
		return
	}
	fix := "If the pod has been ready for some time, check that kube-controller-manager runs."
	if len(s.service.Spec.Selector) == 0 {
		fix = "The Service has no selector, so give it one, or write its EndpointSlices."
	}
	w.broken(stepEndpoints, "NoEndpoints", http.StatusServiceUnavailable, fix, "None is ready")
	w.preferLaterCause()
}
