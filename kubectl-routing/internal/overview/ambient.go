package overview

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
)

// measureAmbientProgress looks at the Services that the routes lead to, and at their pods.
func (s *survey) measureAmbientProgress(ctx context.Context, all []routes.Route) {
	backends := map[string]sets.Set[string]{}
	for _, route := range all {
		for _, rule := range route.Rules {
			for _, backend := range rule.Backends {
				key := backend.Service
				if backends[key.Namespace] == nil {
					backends[key.Namespace] = sets.New[string]()
				}
				backends[key.Namespace].Insert(key.Name)
			}
		}
	}
	delete(backends, "") // these are not Services
	for _, name := range slices.Sorted(maps.Keys(backends)) {
		progress, err := s.progressOf(ctx, name, backends[name])
		if !s.unread(err) {
			s.Ambient = append(s.Ambient, progress)
		}
	}
}

func (s *survey) progressOf(ctx context.Context, name string, routed sets.Set[string]) (Progress, error) {
	var services corev1.ServiceList
	namespace := &corev1.Namespace{}
	err := errors.Join(client.IgnoreNotFound(s.cluster.Get(ctx, client.ObjectKey{Name: name}, namespace)), s.cluster.List(ctx, &services, client.InNamespace(name)))
	enrolled, _, _ := ambient.MeshOf(namespace)
	progress, counted := Progress{Namespace: name, Enrolled: enrolled}, sets.New[string]()
	for i := range services.Items {
		service := &services.Items[i]
		if !routed.Has(service.Name) {
			continue
		}
		progress.Services++
		if _, used := routes.WaypointOf(service, namespace); used {
			progress.BehindWaypoint++
		}
		var pods corev1.PodList
		if len(service.Spec.Selector) > 0 {
			err = cmp.Or(err, s.cluster.List(ctx, &pods, client.InNamespace(name), client.MatchingLabels(service.Spec.Selector)))
		}
		for _, pod := range pods.Items {
			switch _, bySidecar, byZtunnel := ambient.MeshOf(namespace, pod); {
			case pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded || counted.Has(pod.Name):
			case bySidecar:
				progress.SidecarPods++
			case byZtunnel:
				progress.AmbientPods++
			default:
				progress.PodsOutsideMesh++
			}
			counted.Insert(pod.Name)
		}
	}
	return progress, err
}
