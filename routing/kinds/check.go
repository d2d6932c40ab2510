package kinds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

const checkTimeout = 10 * time.Second

// ErrUnknown means that the API server has not said whether a kind is served, as when discovery
// fails. It is no evidence that the kind is missing.
var ErrUnknown = errors.New("its state is unknown")

// UnavailableError says that a kind is known to be out of reach.
type UnavailableError struct {
	Kind schema.GroupVersionKind
	// Forbidden is true if the kind is served but may not be listed or watched.
	Forbidden bool
}

func (e *UnavailableError) Error() string {
	if e.Forbidden {
		return fmt.Sprintf("the controller may not list and watch %s (%s)", e.Kind.Kind, e.Kind.GroupVersion())
	}
	return fmt.Sprintf("the cluster does not serve %s (%s); is its CRD installed?", e.Kind.Kind, e.Kind.GroupVersion())
}

// check returns the namespaces to watch, or nil for all, if the kind is served and may be listed and
// watched there. Asking first keeps an informer from starting, failing and logging every few seconds.
func (w *Watch) check(ctx context.Context) (map[string]cache.Config, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	resource, err := w.discover(ctx)
	if err != nil {
		return nil, err
	}
	namespaces := []string{metav1.NamespaceAll}
	if resource.Namespaced {
		if namespaces, err = w.owners.Namespaces(ctx, w.options.AlsoIn...); err != nil {
			return nil, err
		}
	}
	watched := map[string]cache.Config{}
	for _, namespace := range namespaces {
		objects := w.metadata.Resource(w.kind.GroupVersion().WithResource(resource.Name)).Namespace(namespace)
		list, err := objects.List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return nil, err
		}
		events, err := objects.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		if err != nil {
			return nil, err
		}
		if events.Stop(); namespace == metav1.NamespaceAll {
			return nil, nil
		}
		watched[namespace] = cache.Config{}
	}
	return watched, nil
}

func (w *Watch) discover(ctx context.Context) (*metav1.APIResource, error) {
	// The discovery client's own method takes no context before client-go 0.37.
	root, served := "/apis", &metav1.APIResourceList{}
	if w.kind.Group == "" {
		root = "/api"
	}
	err := w.discovery.RESTClient().Get().AbsPath(root, w.kind.GroupVersion().String()).Do(ctx).Into(served)
	if apierrors.IsForbidden(err) {
		return nil, errors.New("discovery is forbidden") // which says nothing about the kind
	}
	if err != nil {
		return nil, err
	}
	for _, resource := range served.APIResources {
		// Discovery lists a CRD that is being deleted, without the verbs that store anything.
		beingDeleted := slices.Contains(resource.Verbs, "delete") && !slices.Contains(resource.Verbs, "create")
		if resource.Kind == w.kind.Kind && !strings.Contains(resource.Name, "/") && !beingDeleted {
			return &resource, nil
		}
	}
	return nil, &UnavailableError{Kind: w.kind}
}

// errBeingRemoved skips [Watch.confirm], which could not confirm it: the kind can still be listed.
var errBeingRemoved = errors.New("the CRD is being deleted")

// CreateFailed takes the error of creating an object of the kind. Deleting a CRD removes its objects
// well before it ends the watch, so their owners learn of it first. If the error shows that, the
// watch stops at once and the result is an [*UnavailableError]. Any other error is returned as it is.
func (w *Watch) CreateFailed(err error) error {
	terminating := (apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)) &&
		strings.HasSuffix(err.Error(), "not allowed while custom resource definition is terminating")
	// Unlike a missing namespace, a missing resource is not answered with a Status.
	gone := apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err)
	if !terminating && !gone {
		return err
	}
	unavailable := &UnavailableError{Kind: w.kind}
	if current := w.state.Load(); current.stop != nil {
		current.stop(errors.Join(unavailable, errBeingRemoved))
	}
	return unavailable
}

// confirm checks that a 403 or 404 is real, and returns the error to record. An API server that is starting
// answers 403 until it has loaded RBAC, and 404 until it serves its CRDs, and trusting that would remove every
// route. So the error counts only if the server repeats it after /readyz succeeds.
func (w *Watch) confirm(ctx context.Context, refusal error) error {
	certain := errors.Is(refusal, errBeingRemoved)
	refusal = w.classify(refusal)
	if certain || errors.Is(refusal, ErrUnknown) || condition(refusal) == condition(w.state.Load().err) {
		return refusal
	}
	// Ask twice, since a starting server may have answered the first /readyz with that same 403.
	for range 2 {
		if err := w.checkReady(ctx); err != nil {
			return w.classify(err)
		}
		_, err := w.check(ctx)
		if err == nil {
			return w.classify(errors.New("the API server did not repeat its refusal"))
		}
		if refusal = w.classify(err); errors.Is(refusal, ErrUnknown) {
			break
		}
	}
	return refusal
}

// checkReady treats a server whose /readyz is forbidden or missing as ready.
func (w *Watch) checkReady(ctx context.Context) error {
	err := w.discovery.RESTClient().Get().AbsPath("/readyz").Timeout(checkTimeout).Do(ctx).Error()
	if err == nil || isRefusal(err) {
		return nil
	}
	return errors.New("the API server is not ready")
}

func isRefusal(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }

func (w *Watch) classify(err error) error {
	if unavailable, ok := errors.AsType[*UnavailableError](err); ok {
		return unavailable
	}
	if isRefusal(err) {
		return &UnavailableError{Kind: w.kind, Forbidden: apierrors.IsForbidden(err)}
	}
	return fmt.Errorf("watch %s: %w: %w", w.kind.Kind, ErrUnknown, err)
}

// condition returns the same string for two errors that mean the same to an owner.
func condition(err error) string {
	if err == nil {
		return "available"
	}
	if unavailable, ok := errors.AsType[*UnavailableError](err); ok {
		return unavailable.Error()
	}
	return "unknown"
}
