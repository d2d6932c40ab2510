// Package fault says what a failed read or write means for a route.
package fault

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Fault is the meaning of an error.
type Fault struct {
	Reason string
	// Lasting means that a retry will not help until someone changes the route or the cluster.
	Lasting bool
	// Retry is the error again, unless a watch will requeue the owner when a retry can help.
	Retry error
}

// Of classifies an error. A request that the API server refused gets the reason rejected.
func Of(err error, rejected string) Fault {
	switch unavailable := watch.Unavailable(err); {
	case watch.IsForbidden(err):
		return Fault{Reason: reason.KindForbidden, Lasting: true}
	case unavailable != nil:
		return Fault{Reason: reason.KindNotServed, Lasting: true}
	case errors.Is(err, watch.ErrUnknown):
		return Fault{Reason: reason.Retrying}
	case errors.Is(err, childset.ErrNameTaken):
		return Fault{Reason: reason.NameTaken, Lasting: true, Retry: err}
	case apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err):
		return Fault{Reason: rejected, Lasting: true, Retry: err}
	}
	return Fault{Reason: reason.Retrying, Retry: err}
}

// OfCleanUp filters an error from deleting objects. A missing kind has no objects, so that error is
// dropped. A kind that cannot be read may have some, which matters only if the kind is wanted.
func OfCleanUp(err error, wanted bool) error {
	if NotServed(err) || !wanted && (watch.Unavailable(err) != nil || errors.Is(err, watch.ErrUnknown)) {
		return nil //nolint:nilerr // dropping it is the purpose
	}
	return err
}

// NotServed reports whether the error says that a kind is missing.
func NotServed(err error) bool {
	return watch.Unavailable(err) != nil && !watch.IsForbidden(err)
}
