package publish

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
)

// Inspect evaluates any stored VirtualService or HTTPRoute as a publisher evaluates its own. It is for
// tools, and only reads.
//
// It calls report for each gateway that the route names, with the hosts and ports at which that would serve
// it. A host may start with "*". If the gateway could not be read, unread says why, and the rest comes from
// the route alone.
func Inspect(ctx context.Context, reader client.Reader, route client.Object, report func(gateway client.ObjectKey, outcome Outcome, hosts []string, ports []int, unread error)) {
	if view(route) == nil {
		return
	}
	source := gatewaySource{
		get: func(ctx context.Context, key client.ObjectKey, into client.Object) (gateways.Presence, error) {
			switch err := reader.Get(ctx, key, into); {
			case err == nil:
				return gateways.Found, nil
			case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
				return gateways.Missing, nil
			default:
				return gateways.Unknown, err
			}
		},
		labelsOf: func(ctx context.Context, name string) (labels.Set, error) {
			namespace := &corev1.Namespace{}
			_ = reader.Get(ctx, client.ObjectKey{Name: name}, namespace) // if it is hidden, the route's own hosts stay
			return namespace.Labels, nil
		},
	}
	for _, a := range view(route).attach(ctx, source) {
		var hosts []string
		var ports []int
		for _, address := range a.addresses {
			hosts, ports = append(hosts, address.Host), append(ports, address.Port)
		}
		if hosts == nil {
			hosts = view(route).hosts()
		}
		report(a.gateway, a.Outcome, hosts, ports, a.unread)
	}
}
