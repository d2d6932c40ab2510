package expose

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubeflowrouting/kubeflow-routing/internal/host"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// ambientReaders lets ambient authorization use the caches that the controller has anyway.
func ambientReaders(mgr manager.Manager, services *owned.Set[*corev1.Service], workloads Workloads) ambient.Options {
	return ambient.Options{
		Template: workloads.Template,
		Service: func(ctx context.Context, owner client.Object, name string) (*corev1.Service, error) {
			own, err := services.List(ctx, owner)
			if err != nil {
				return nil, err
			}
			for _, service := range own {
				if service.Name == name {
					return service, nil
				}
			}
			return nil, apierrors.NewNotFound(corev1.Resource("services"), name)
		},
		Pods: func(ctx context.Context, service *corev1.Service) ([]corev1.Pod, error) {
			// A Service that Kubeflow's controller made may select pods that the cache cannot see.
			reader := mgr.GetAPIReader()
			if host.CachesPods(mgr, service.Spec.Selector) {
				reader = mgr.GetCache()
			}
			var pods corev1.PodList
			err := reader.List(ctx, &pods, client.InNamespace(service.Namespace), client.MatchingLabels(service.Spec.Selector))
			return pods.Items, err
		},
	}
}

// withWaypointLabels runs a step of publishing and sets the labels that it asks for. If they changed,
// it runs the step again, for what had to wait: the route, or the removal of the policies.
func (e *Exposer) withWaypointLabels(ctx context.Context, owner client.Object, service *corev1.Service, report *reconciler.Report, step func() (publish.Outcome, error)) (Exposed, error) {
	outcome, err := step()
	if outcome.ServiceLabels.CopyTo(service.DeepCopy()) {
		labelled, labelErr := e.Services.Update(ctx, owner, service, outcome.ServiceLabels.CopyTo)
		if report.Fail(reasonService, labelErr); labelErr == nil {
			notices := outcome.Notices
			outcome, err = step()
			service, outcome.Notices = labelled.Object, append(notices, outcome.Notices...)
		}
	}
	return Exposed{Service: service, Route: outcome, BehindWaypoint: len(outcome.ServiceLabels[service.Name]) > 0}, err
}
