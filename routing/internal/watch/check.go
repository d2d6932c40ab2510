package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const checkTimeout = 10 * time.Second

var (
	// ErrUnknown means that the API server has not said whether a kind is served.
	ErrUnknown = errors.New("its state is unknown")

	errLimited = errors.New("the manager is limited to some namespaces")
	// errBeingRemoved skips [Kind.confirm], which could not confirm it: the kind can still be listed.
	errBeingRemoved = errors.New("the CRD is being deleted")
)

// UnavailableError says that a kind is known to be out of reach.
type UnavailableError struct {
	Kind schema.GroupVersionKind
	// forbidden is true if the kind is served but may not be listed or watched in the namespace.
	forbidden bool
	namespace string
}

func (e *UnavailableError) Error() string {
	switch {
	case !e.forbidden:
		return fmt.Sprintf("the cluster does not serve %s (%s); is its CRD installed?", e.Kind.Kind, e.Kind.GroupVersion())
	case e.namespace == metav1.NamespaceAll:
		return fmt.Sprintf("the controller may not list and watch %s (%s)", e.Kind.Kind, e.Kind.GroupVersion())
	}
	return fmt.Sprintf("the controller may not list and watch %s (%s) in namespace %s", e.Kind.Kind, e.Kind.GroupVersion(), e.namespace)
}

// Unavailable returns the [*UnavailableError] that err wraps, or nil.
func Unavailable(err error) (found *UnavailableError) {
	errors.As(err, &found)
	return found
}

// IsForbidden reports whether the error says that a kind may not be listed or watched.
func IsForbidden(err error) bool { return causeOf(err) == forbidden }

// The causes that the gauge of missing kinds tells apart.
const (
	notServed = "not_served"
	forbidden = "forbidden"
	unknown   = "unknown"
)

func causeOf(err error) string {
	switch unavailable := Unavailable(err); {
	case err == nil:
		return ""
	case unavailable == nil:
		return unknown
	case unavailable.forbidden:
		return forbidden
	}
	return notServed
}

// check returns nil if the kind is served, and may be listed and watched. Asking first keeps an informer
// from starting, failing and logging every few seconds.
func (k *Kind) check(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	resource, err := k.discover(ctx)
	if err != nil {
		return err
	}
	if resource.Namespaced && namespace == metav1.NamespaceAll && k.owners.namespaces != nil {
		return errLimited
	}
	list := k.emptyList(Metadata)
	if err := k.client.List(ctx, list, client.InNamespace(namespace), client.Limit(1)); err != nil {
		return err
	}
	events, err := k.client.Watch(ctx, list, listOptions(namespace, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}))
	if err == nil {
		events.Stop()
	}
	return err
}

func (k *Kind) discover(ctx context.Context) (*metav1.APIResource, error) {
	// The discovery client's own method takes no context before client-go 0.37.
	root, served := "/apis", &metav1.APIResourceList{}
	if k.Group == "" {
		root = "/api"
	}
	err := k.discovery.RESTClient().Get().AbsPath(root, k.GroupVersion().String()).Do(ctx).Into(served)
	if apierrors.IsForbidden(err) {
		return nil, errors.New("discovery is forbidden") // which says nothing about the kind
	}
	if err != nil {
		return nil, err
	}
	for _, resource := range served.APIResources {
		// Discovery lists a CRD that is being deleted, without the verbs that store anything.
		beingDeleted := slices.Contains(resource.Verbs, "delete") && !slices.Contains(resource.Verbs, "create")
		if resource.Kind == k.Kind && !strings.Contains(resource.Name, "/") && !beingDeleted {
			return &resource, nil
		}
	}
	return nil, &UnavailableError{Kind: k.GroupVersionKind}
}

// CreateFailed takes the error of creating an object of the kind. Deleting a CRD removes its objects
// well before it ends the watch, so their owners learn of it first. If the error shows that, the
// informers stop at once and the result is an [*UnavailableError]. Any other error is returned as it is.
func (k *Kind) CreateFailed(err error) error {
	terminating := (apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)) &&
		strings.HasSuffix(err.Error(), "not allowed while custom resource definition is terminating")
	// Unlike a missing namespace, a missing resource is not answered with a Status.
	gone := apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err)
	if !terminating && !gone {
		return err
	}
	unavailable := &UnavailableError{Kind: k.GroupVersionKind}
	for _, running := range k.statesFor(metav1.NamespaceAll) {
		if running.stop != nil {
			running.stop(errors.Join(unavailable, errBeingRemoved))
		}
	}
	return unavailable
}

// confirm checks that a 403 or 404 is real, and returns the error to record. An API server that is starting
// answers 403 until it has loaded RBAC, and 404 until it serves its CRDs, and trusting that would remove every
// route. So the error counts only if the server repeats it after /readyz succeeds.
func (k *Kind) confirm(ctx context.Context, namespace string, refusal error) error {
	certain := errors.Is(refusal, errBeingRemoved)
	refusal = k.classify(namespace, refusal)
	if certain || errors.Is(refusal, ErrUnknown) || causeOf(refusal) == causeOf(k.statesFor(namespace)[0].err) {
		return refusal
	}
	// Ask twice, since a starting server may have answered the first /readyz with that same 403.
	for range 2 {
		// A server whose /readyz is forbidden or missing counts as ready.
		err := k.discovery.RESTClient().Get().AbsPath("/readyz").Timeout(checkTimeout).Do(ctx).Error()
		if err != nil && !isRefusal(err) {
			return k.classify(namespace, errors.New("the API server is not ready"))
		}
		if err = k.check(ctx, namespace); err == nil {
			err = errors.New("the API server did not repeat its refusal")
		}
		if refusal = k.classify(namespace, err); errors.Is(refusal, ErrUnknown) {
			break
		}
	}
	return refusal
}

func isRefusal(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }

func (k *Kind) classify(namespace string, err error) error {
	if unavailable := Unavailable(err); unavailable != nil {
		return unavailable
	}
	// With a manager, only discovery's own answer shows that a kind is missing.
	if isRefusal(err) || k.owners.Manager == nil && meta.IsNoMatchError(err) {
		return &UnavailableError{Kind: k.GroupVersionKind, forbidden: apierrors.IsForbidden(err), namespace: namespace}
	}
	return fmt.Errorf("watch %s: %w: %w", k.Kind, ErrUnknown, err)
}
