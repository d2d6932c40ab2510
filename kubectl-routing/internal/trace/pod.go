package trace

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// podOwner is a StatefulSet or a Deployment.
type podOwner struct {
	metav1.Object
	name      string
	podLabels labels.Set
	replicas  int32
	refusal   string
}

func (w *walk) workloads(ctx context.Context, namespace string) (all []podOwner, err error) {
	var sets appsv1.StatefulSetList
	var deployments appsv1.DeploymentList
	err = errors.Join(w.cluster.List(ctx, &sets, client.InNamespace(namespace)), w.cluster.List(ctx, &deployments, client.InNamespace(namespace)))
	for _, set := range sets.Items {
		all = append(all, podOwner{&set, "StatefulSet " + set.Name, set.Spec.Template.Labels, ptr.Deref(set.Spec.Replicas, 1), ""})
	}
	for _, d := range deployments.Items {
		all = append(all, podOwner{&d, "Deployment " + d.Name, d.Spec.Template.Labels, ptr.Deref(d.Spec.Replicas, 1), workload.Deployed{Deployment: &d}.Refusal()})
	}
	return all, err
}

// siblingOf returns a workload that has the Service's controller, or nil.
func siblingOf(service *corev1.Service, workloads []podOwner) *podOwner {
	for i, found := range workloads {
		if ours, theirs := metav1.GetControllerOf(service), metav1.GetControllerOf(found); ours != nil && theirs != nil && ours.UID == theirs.UID {
			return &workloads[i]
		}
	}
	return nil
}

// checkPods gives the diagnosis that the controllers give. unread is set if some workloads are hidden.
func (w *walk) checkPods(ctx context.Context, s server, workloads []podOwner, unread error) {
	namespace := s.service.Namespace
	if len(s.pods)+len(workloads) == 0 {
		if !w.unread(stepPod, unread) {
			w.reportMissingChild(ctx, stepPod, "NoPod", http.StatusServiceUnavailable, "Create the workload, or correct the Service's selector.",
				"No pod, StatefulSet or Deployment has the labels "+labels.Set(s.service.Spec.Selector).String())
		}
		return
	}
	known, subject := diagnosis.Workload{Stopped: len(workloads) > 0}, ""
	for _, found := range workloads {
		known.Stopped, known.Refusal, subject = known.Stopped && found.replicas == 0, cmp.Or(known.Refusal, found.refusal), found.name
		known.Events = append(known.Events, w.eventsOf(ctx, namespace, client.MatchingFields{"involvedObject.uid": string(found.GetUID())})...)
	}
	for i, pod := range s.pods {
		known.Pods, subject = append(known.Pods, &s.pods[i]), "Pod "+s.pod().Name
		known.Events = append(known.Events, w.eventsOf(ctx, namespace, client.MatchingFields{"involvedObject.kind": "Pod", "involvedObject.name": pod.Name})...)
	}
	object := strings.ToLower(subject) + " --namespace " + namespace
	switch found := diagnosis.Of(known, time.Now()); found.State {
	case diagnosis.Ready:
		w.step(stepPod, func(r *Report) string {
			w.checkReadyPod(ctx, r, s, workloads)
			return subject + " is ready"
		})
		if found.Message != "" {
			w.note("%s.", strings.TrimSuffix(found.Message, "."))
		}
	case diagnosis.Stopped, diagnosis.Stopping:
		_, isKubeflows := w.owner.Kubeflows()
		switch {
		case known.Stopped && isKubeflows:
			w.reportMissingChild(ctx, stepPod, routes.NotReconciled, http.StatusServiceUnavailable, remedy(routes.NotReconciled),
				w.owner.String()+" has been started, but "+workloads[0].name+" still has no replicas")
		case known.Stopped:
			w.reportMissingChild(ctx, stepPod, "ScaledToZero", http.StatusServiceUnavailable, "Start its owner, or scale it up if it has none.", workloads[0].name+" has no replicas")
		default:
			w.broken(stepPod, cmp.Or(found.Reason, "Stopping"), http.StatusServiceUnavailable, "Wait for the next pod.", "%s is being deleted. %s", subject, found.Message)
		}
	case diagnosis.Starting:
		w.broken(stepPod, cmp.Or(found.Reason, "Starting"), http.StatusServiceUnavailable, "Wait. If it lasts: kubectl describe "+object, "%s", strings.TrimSuffix(subject+" is not ready yet. "+found.Message, ". "))
	case diagnosis.Failing, diagnosis.Queued, diagnosis.Unknown:
		w.broken(stepPod, found.Reason, http.StatusServiceUnavailable, remedy(found.Reason)+" For more: kubectl describe "+object, "%s: %s", subject, found.Message)
	}
}

func (w *walk) eventsOf(ctx context.Context, namespace string, about client.MatchingFields) []corev1.Event {
	var events corev1.EventList
	if err := w.cluster.List(ctx, &events, client.InNamespace(namespace), about); err != nil {
		w.note("Events may say more about the pod: %v", err)
	}
	return events.Items
}

// checkReadyPod looks for what readiness does not show: that the right program takes HTTP on the Service's port.
func (w *walk) checkReadyPod(ctx context.Context, r *Report, s server, workloads []podOwner) {
	for _, pod := range s.receivers() {
		if port := s.targetPortOf(pod); port != 0 && !declaresPort(pod, port) {
			r.unknown(stepPod, "Pod %s neither declares nor probes port %d, so nothing shows that it listens there", pod.Name, port)
		}
		if len(workloads) > 0 && metav1.GetControllerOfNoCopy(pod) == nil {
			r.unknown(stepPod, "Pod %s has the labels of %s, and gets a share of the requests, but is not its pod", pod.Name, workloads[0].name)
		}
	}
	var services corev1.ServiceList
	if !w.gateway.isIstio || r.unread(stepPod, w.cluster.List(ctx, &services, client.InNamespace(s.service.Namespace))) {
		return
	}
	// A sidecar has one protocol for a port, however many Services lead there.
	for i := range services.Items {
		other := server{service: &services.Items[i]}
		for _, other.port = range other.service.Spec.Ports {
			protocol := mesh.OtherProtocol(other.port)
			if protocol != "" && other.service.Name != s.service.Name && selects(other.service.Spec.Selector, s.pod().Labels) && other.targetPortOf(s.pod()) == s.targetPortOf(s.pod()) {
				r.unknown(stepPod, "Service %s gives the same port of the pod the protocol %s", other.service.Name, protocol)
			}
		}
	}
}

func declaresPort(pod *corev1.Pod, number int32) bool {
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		if slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.ContainerPort == number }) {
			return true
		}
		probe := ptr.Deref(container.ReadinessProbe, corev1.Probe{})
		if probe.HTTPGet != nil && probe.HTTPGet.Port.IntVal == number || probe.TCPSocket != nil && probe.TCPSocket.Port.IntVal == number {
			return true
		}
	}
	return false
}
