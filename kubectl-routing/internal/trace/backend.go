package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/netpol"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// server is a Service's port with what stands behind it.
type server struct {
	service *corev1.Service
	port    corev1.ServicePort
	// domain is the cluster's, if the route spells it out.
	domain string
	pods   []corev1.Pod
	// unread is set if the pods may not be listed.
	unread error
}

func (s server) String() string { return "Service " + client.ObjectKeyFromObject(s.service).String() }

// receivers returns the pods that would get the request: the ready ones, or else one that may become so.
func (s server) receivers() []*corev1.Pod {
	if ready := readyOf(s.pods); len(ready) > 0 || len(s.pods) == 0 {
		return ready
	}
	return []*corev1.Pod{&s.pods[0]}
}

// pod returns nil if there is none.
func (s server) pod() *corev1.Pod {
	if len(s.pods) == 0 {
		return nil
	}
	return s.receivers()[0]
}

// targetPortOf returns zero if no container has the port's name.
func (s server) targetPortOf(pod *corev1.Pod) int32 {
	if name := s.port.TargetPort.StrVal; name != "" {
		return netpol.NamedPort(pod, name)
	}
	return s.port.TargetPort.IntVal
}

// checkBackend takes the request on from the hops that it has passed.
func (w *walk) checkBackend(ctx context.Context, backend routes.Backend, passed []hop) {
	s, found := w.findServer(ctx, backend)
	if !found {
		return
	}
	w.checkMesh(ctx, s, passed)
	if w.surveying {
		w.step(stepService, func(r *Report) string { return w.checkService(ctx, r, s) })
		return
	}
	selector := s.service.Spec.Selector
	workloads, err := w.workloads(ctx, s.service.Namespace)
	selected := slices.DeleteFunc(slices.Clone(workloads), func(found podOwner) bool { return !selects(selector, found.podLabels) })
	sibling := siblingOf(s.service, workloads)
	selectsOthers := len(s.pods)+len(selected) == 0 || w.chosen.route.IsServers()
	switch {
	case len(selector) > 0 && sibling != nil && selectsOthers && !selects(selector, sibling.podLabels):
		w.broken(stepService, "SelectorMismatch", http.StatusServiceUnavailable, "Correct the selector, and find who changed it: kubectl get service "+
			s.service.Name+" --namespace "+s.service.Namespace+" --output yaml --show-managed-fields",
			"%s selects %s, but the pods of %s have the labels %s", s, labels.Set(selector), sibling.name, sibling.podLabels)
		return
	case s.pod() != nil && s.targetPortOf(s.pod()) == 0:
		w.broken(stepService, "TargetPortNotFound", http.StatusServiceUnavailable, "Give the container's port that name, or the Service a number.",
			"%s sends to the port named %s, which pod %s lacks", s, s.port.TargetPort.StrVal, s.pod().Name)
	default:
		w.step(stepService, func(r *Report) string { return w.checkService(ctx, r, s) })
	}
	w.checkEndpoints(ctx, s)
	if len(selector) > 0 && !w.unread(stepPod, s.unread) {
		w.checkPods(ctx, s, selected, err)
	}
}

func (w *walk) findServer(ctx context.Context, backend routes.Backend) (server, bool) {
	ifMissing := http.StatusServiceUnavailable
	if w.chosen.route.Kind == routes.HTTPRoute {
		ifMissing = http.StatusInternalServerError // as the Gateway API requires
	}
	s := server{service: &corev1.Service{}, domain: backend.Domain}
	if backend.Other != "" {
		w.unknown(stepService, "The request goes to %s, which is not a Service, so the trace ends here", backend.Other)
		return s, false
	}
	err := w.cluster.Get(ctx, backend.Service, s.service)
	if read.Absent(err) {
		w.reportMissingChild(ctx, stepService, "ServiceNotFound", ifMissing, "Create it, or check that its controller runs.", "Service "+backend.Service.String()+" does not exist")
		return s, false
	}
	if w.unread(stepService, err) {
		return s, false
	}
	spec := &s.service.Spec
	if spec.Type == corev1.ServiceTypeExternalName {
		w.unknown(stepService, "%s stands for %s, so the trace ends here", s, spec.ExternalName)
		return s, false
	}
	i := slices.IndexFunc(spec.Ports, func(port corev1.ServicePort) bool {
		return port.Port == backend.Port || backend.Port == 0 && len(spec.Ports) == 1
	})
	if i < 0 {
		var ports []string
		for _, port := range spec.Ports {
			ports = append(ports, fmt.Sprint(port.Port))
		}
		w.broken(stepService, "PortNotFound", ifMissing, "Make the route's port and the Service's agree.", "%s has no port %d, only %s", s, backend.Port, shortList(ports))
		return s, false
	}
	s.port = spec.Ports[i]
	s.pods, s.unread = w.pods(ctx, s.service.Namespace, spec.Selector)
	return s, true
}

func (w *walk) checkService(ctx context.Context, r *Report, s server) string {
	if route := w.chosen.route; route.IsServers() && !route.ClaimsOwner(s.service) {
		r.unknown(stepService, "%s does not belong to the route's owner, so another server may answer", s)
	}
	if len(s.service.Spec.Selector) == 0 {
		r.unknown(stepService, "%s has no selector, so the pods behind it and their policies are not known", s)
	}
	r.unevaluated(stepService, "In "+s.String(), mesh.UnevaluatedInService(s.service, s.port))
	w.checkTargeted(ctx, r, stepService, "Service", client.ObjectKeyFromObject(s.service))
	if w.gateway.pod() != nil {
		w.checkServiceInMesh(ctx, r, s)
	}
	return fmt.Sprintf("%s, port %d to %s", s, s.port.Port, s.port.TargetPort.String())
}

// checkServiceInMesh asks whether Istio's gateway knows the Service by the name in the route, and as Kubernetes does.
func (w *walk) checkServiceInMesh(ctx context.Context, r *Report, s server) {
	gateway := w.gateway.pod()
	switch domain := mesh.ClusterDomain(gateway); {
	case s.domain == "" || s.domain == cmp.Or(domain, "cluster.local"):
	case domain == "":
		r.unknown(stepService, "The route has the cluster domain %s, and pod %s does not show the mesh's", s.domain, gateway.Name)
	default:
		r.broken(stepService, "WrongClusterDomain", http.StatusServiceUnavailable, "Correct the destination's host. Ours come from CLUSTER_DOMAIN.",
			"The route has the cluster domain %s, but the mesh's is %s", s.domain, domain)
	}
	if !w.gateway.ExportsService(s.service, gateway.Namespace) {
		r.broken(stepService, "NotExported", http.StatusServiceUnavailable, "Add that namespace to the Service's annotation "+mesh.ExportAnnotation+".",
			"%s is not exported to namespace %s, where the gateway runs", s, gateway.Namespace)
	}
	var services istiov1.ServiceEntryList
	var workloads istiov1.WorkloadEntryList
	r.unread(stepService, errors.Join(w.cluster.List(ctx, &services), w.cluster.List(ctx, &workloads, client.InNamespace(s.service.Namespace))))
	var names []string
	for _, entry := range services.Items {
		// A wildcard does not replace a Service.
		if slices.ContainsFunc(entry.Spec.GetHosts(), func(host string) bool {
			return !strings.HasPrefix(host, "*") && mesh.NamesService(host, entry.Namespace, s.service)
		}) {
			names = append(names, "ServiceEntry "+client.ObjectKeyFromObject(entry).String())
		}
	}
	for _, entry := range workloads.Items {
		if selects(s.service.Spec.Selector, labels.Merge(entry.Spec.GetLabels(), entry.Labels)) {
			names = append(names, "WorkloadEntry "+client.ObjectKeyFromObject(entry).String())
		}
	}
	r.unevaluated(stepService, "Beside "+s.String(), names)
}

// readyEndpoints returns an address of each, for one port of the Service or with nil for any.
func (t *tracer) readyEndpoints(ctx context.Context, service client.ObjectKey, port *corev1.ServicePort) (ready []string, _ error) {
	var all discoveryv1.EndpointSliceList
	err := t.cluster.List(ctx, &all, client.InNamespace(service.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: service.Name})
	for _, slice := range all.Items {
		hasPort := port == nil || slices.ContainsFunc(slice.Ports, func(found discoveryv1.EndpointPort) bool { return ptr.Deref(found.Name, "") == port.Name })
		for _, endpoint := range slice.Endpoints {
			if hasPort && ptr.Deref(endpoint.Conditions.Ready, true) {
				ready = append(ready, endpoint.Addresses[0])
			}
		}
	}
	return ready, err
}

func (w *walk) checkEndpoints(ctx context.Context, s server) {
	ready, err := w.readyEndpoints(ctx, client.ObjectKeyFromObject(s.service), &s.port)
	hasSelector := len(s.service.Spec.Selector) > 0
	foreign := slices.DeleteFunc(slices.Clone(ready), func(address string) bool {
		return slices.ContainsFunc(s.pods, func(pod corev1.Pod) bool {
			return pod.Status.PodIP == address || slices.Contains(pod.Status.PodIPs, corev1.PodIP{IP: address})
		})
	})
	switch {
	case w.unread(stepEndpoints, err):
	case len(ready) == 0:
		fix := "If the pod has been ready for some time, check that kube-controller-manager runs."
		if !hasSelector {
			fix = "The Service has no selector, so give it one, or write its EndpointSlices."
		}
		w.broken(stepEndpoints, "NoEndpoints", http.StatusServiceUnavailable, fix, "None is ready")
		w.preferLaterCause()
	case hasSelector && s.unread == nil && len(foreign) > 0:
		w.unknown(stepEndpoints, "These are not the Service's pods, and get a share of the requests: %s", shortList(foreign))
	default:
		w.ok(stepEndpoints, "%d ready", len(ready))
	}
}
