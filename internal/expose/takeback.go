package expose

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
)

// TakeBack checks that the owner's Service and route have the names that Kubeflow's controller looks for.
func (e *Exposer) TakeBack(ctx context.Context, owner client.Object, service, route string, check *preview.TakeBack) {
	if live := preview.Child(ctx, check, e.Services, owner); live != nil {
		check.Name("Service", live.Name, service)
	}
	check.RouteName(route)
}
