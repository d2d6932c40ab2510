package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// readService returns nil if there is no such Service.
func (g *Guard) readService(ctx context.Context, owner client.Object, name string) (*corev1.Service, error) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return nil, nil
	}
	service, err := g.options.Service(ctx, owner, name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read Service %s: %w", name, err)
	}
	return service, nil
}

// readPlan reads what the plan for one Service depends on. A missing or forbidden kind is part of the plan and
// not an error: the guard could neither grant nor revoke access.
func (g *Guard) readPlan(ctx context.Context, service *corev1.Service, hasPolicy bool, probes []Probe) (plan, error) {
	planned, err := g.tryPlan(ctx, service, hasPolicy, probes)
	if errors.Is(err, errPolicyTooLarge) {
		return closed(service.Name, &problem{reason.TooManyGrants, err.Error()}), nil
	}
	if unavailable := watch.Unavailable(err); unavailable != nil {
		return closed(service.Name, &problem{fault.Of(err, "").Reason, unavailable.Error()}), nil
	}
	return planned, err
}

func (g *Guard) tryPlan(ctx context.Context, service *corev1.Service, hasPolicy bool, probes []Probe) (plan, error) {
	pods, err := g.readPods(ctx, service)
	if err != nil {
		return plan{}, err
	}
	// Pods with sidecars need no further reads, so no failed read can remove their route.
	if len(pods) > 0 && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !hasSidecar(&pod) }) {
		return plan{}, nil
	}
	found, err := g.readNamespace(ctx, service.Namespace)
	if err != nil {
		return plan{}, err
	}
	namespace := found.Labels
	wasProtected := hasPolicy || isLabelled(service)
	switch plane, why := dataplaneOf(namespace, pods); {
	case plane == sidecars:
		return plan{}, nil
	case plane == noMesh && !wasProtected && !isEnrolled(namespace):
		return plan{refusal: why}, nil
	case plane == noMesh:
		return closed(service.Name, why), nil
	}
	via := waypointFor(service.Namespace, g.settings)
	policies, err := g.readPolicies(ctx, sets.New(service.Namespace, via.namespace, via.rootNamespace))
	if err != nil {
		return plan{}, err
	}
	planned := planAmbient(service, pods, via, policies, probes)
	gateway := &gatewayv1.Gateway{}
	presence := g.waypoints.Get(ctx, client.ObjectKey{Namespace: via.namespace, Name: via.name}, gateway)
	planned.delay = via.checkReady(gateway, presence, service.Namespace, namespace)
	return planned, nil
}

func (g *Guard) readPods(ctx context.Context, service *corev1.Service) ([]corev1.Pod, error) {
	if len(service.Spec.Selector) == 0 {
		return nil, nil
	}
	pods, err := g.options.Pods(ctx, service)
	if err != nil {
		return nil, fmt.Errorf("list the pods of Service %s: %w", service.Name, err)
	}
	pods = slices.DeleteFunc(slices.Clone(pods), hasEnded)
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods, nil
}

func (g *Guard) readNamespace(ctx context.Context, name string) (*metav1.PartialObjectMetadata, error) {
	namespace := emptyNamespace()
	if err := g.namespaces.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return nil, fmt.Errorf("read Namespace %s: %w", name, err)
	}
	return namespace, nil
}

var errPolicyTooLarge = fmt.Errorf("has more than %d KiB of rules and selectors, which is more than is read; split it", maxPolicySize>>10)

// readPolicies returns objects that the cache shares, in a stable order so that messages are stable.
func (g *Guard) readPolicies(ctx context.Context, namespaces sets.Set[string]) (policies []policy, _ error) {
	for _, namespace := range sets.List(namespaces) {
		objects, err := g.policies.List(ctx, namespace)
		if err != nil {
			return nil, err
		}
		objects = slices.DeleteFunc(objects, func(object client.Object) bool { return !mayMatter(object) })
		slices.SortFunc(objects, func(a, b client.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
		for _, object := range objects {
			whole, isWhole := object.(*unstructured.Unstructured)
			if !isWhole {
				return nil, fmt.Errorf("AuthorizationPolicy %s/%s %w", namespace, object.GetName(), errPolicyTooLarge)
			}
			policies = append(policies, policy{whole})
		}
	}
	return policies, nil
}
