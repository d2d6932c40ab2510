// Package gateways reads Istio's and the Gateway API's Gateways, and says where they serve a route.
package gateways

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Presence is the result of looking for an object.
type Presence int

const (
	// Found comes with the object.
	Found Presence = iota
	// Missing means that the kind is served, and there is no such object.
	Missing
	// NotServed means that the cluster lacks the kind's CRD.
	NotServed
	// Hidden means that RBAC forbids reading it. That is no error, and the caller continues without it.
	Hidden
	// Unknown means that the API server has not answered yet. The owners are requeued when it does.
	Unknown
)

// Watch follows one kind of gateway or class.
type Watch struct{ kind *watch.Kind }

// Tenants can write gateways too. A larger one is read from the API server, if a route names it.
const maxCachedSize = 256 << 10

// NewWatch sets the options that all of these kinds share.
func NewWatch(owners *watch.Owners, empty client.Object, options watch.Options) (Watch, error) {
	options.Quiet, options.Transform, options.SizeLimit = true, trim, func(client.Object) int { return maxCachedSize }
	kind, err := owners.Watch(empty, options)
	return Watch{kind}, err
}

// Get fills the object if it is found. The zero Watch finds everything hidden.
func (w Watch) Get(ctx context.Context, key client.ObjectKey, object client.Object) Presence {
	if w.kind == nil {
		return Hidden
	}
	switch err := w.kind.Get(ctx, key, object); {
	case err == nil:
		return Found
	case apierrors.IsNotFound(err) && !errors.Is(err, watch.ErrUnknown):
		return Missing
	case fault.NotServed(err):
		return NotServed
	case watch.Unavailable(err) != nil:
		return Hidden
	}
	return Unknown
}

// trim drops what changes with every attached route, or each new route would requeue every owner.
func trim(object any) (any, error) {
	undated := func(conditions []metav1.Condition) {
		for i := range conditions {
			conditions[i].LastTransitionTime = metav1.Time{}
		}
	}
	if stored, ok := object.(client.Object); ok {
		stored.SetAnnotations(nil)
	}
	switch typed := object.(type) {
	case *gatewayv1.GatewayClass:
		typed.Status.Conditions = nil
	case *gatewayv1.Gateway:
		undated(typed.Status.Conditions)
		for i := range typed.Status.Listeners {
			typed.Status.Listeners[i].AttachedRoutes = 0
			undated(typed.Status.Listeners[i].Conditions)
		}
	}
	return object, nil
}
