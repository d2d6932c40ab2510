package overview

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
)

// measureAmbientProgress looks at the Services that the routes lead to, and at their pods.
func (s *survey) measureAmbientProgress(ctx context.Context, all []routes.Route) {
	backends := map[string][]string{}
	for _, route := range all {
		for _, rule := range route.Rules {
			for _, backend := range rule.Backends {
				if key := backend.Service; key.Name != "" {
					backends[key.Namespace] = append(backends[key.Namespace], key.Name)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(backends)) {
		var services corev1.ServiceList
		var pods corev1.PodList
		namespace := &corev1.Namespace{}
		if s.unread(errors.Join(client.IgnoreNotFound(s.cluster.Get(ctx, client.ObjectKey{Name: name}, namespace)),
			s.cluster.List(ctx, &services, client.InNamespace(name)), s.cluster.List(ctx, &pods, client.InNamespace(name)))) {
			continue
		}
		routed := slices.DeleteFunc(slices.Clone(services.Items), func(service corev1.Service) bool { return !slices.Contains(backends[name], service.Name) })
		s.Ambient = append(s.Ambient, progressOf(name, namespace, routed, pods.Items))
	}
}

func progressOf(name string, namespace *corev1.Namespace, services []corev1.Service, pods []corev1.Pod) Progress {
	progress := Progress{Namespace: name, Enrolled: ambient.MeshOf(namespace).Enrolled, Services: len(services)}
	for i := range services {
		if _, used := routes.WaypointOf(&services[i], namespace); used {
			progress.BehindWaypoint++
		}
	}
	for _, pod := range pods {
		selects := func(service corev1.Service) bool {
			return len(service.Spec.Selector) > 0 && labels.SelectorFromValidatedSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))
		}
		switch mesh := ambient.MeshOf(namespace, pod); {
		case pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded || !slices.ContainsFunc(services, selects):
		case mesh.Sidecar:
			progress.SidecarPods++
		case mesh.Ztunnel:
			progress.AmbientPods++
		default:
			progress.PodsOutsideMesh++
		}
	}
	return progress
}
