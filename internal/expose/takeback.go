package expose

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
)

// TakeBack checks that the owner's Service and route have the names that Kubeflow's controller looks for.
func (e *Exposer) TakeBack(ctx context.Context, owner client.Object, service, route string, check *preview.Findings) {
	if live := preview.Child(ctx, check, e.Services, owner); live != nil {
		check.Name("Service", live.Name, service)
	}
	if e.TakeBackHost(ctx, owner, check) {
		check.RouteName(route)
	}
}

// TakeBackHost checks that the owner is on the shared hosts, and reports whether it is.
func (e *Exposer) TakeBackHost(ctx context.Context, owner client.Object, check *preview.Findings) bool {
	routes, err := e.publisher.Existing(ctx, owner)
	check.Fail(err)
	moved := recordOf(routes).servesBesides("")
	if moved {
		check.Obstacle("it is on its profile's host, which Kubeflow's controller does not know")
	}
	return !moved
}
