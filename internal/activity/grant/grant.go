// Package grant admits a controller's activity probe to the servers in Kubeflow's profiles.
//
// The first ALLOW policy that selects a pod shuts out every other caller. So the controller keeps a policy of its
// own only while one of the profile's covers the whole namespace.
package grant

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

const sidecarAnnotation = "sidecar.istio.io/status"

// Options say who probes, and where.
type Options struct {
	Account     Account
	TrustDomain string
	// NeedsKernelsRule grants nothing in a profile that does not already admit the account to api/kernels.
	NeedsKernelsRule bool
	// Off only removes the policies of earlier runs.
	Off bool
}

// Request is what a probe asks of a Service. Without paths, there is no probe.
type Request struct {
	Port  int32
	Paths []string
}

// exactPaths leaves out what Istio would read as a pattern, since a tenant may choose a base path.
func (r Request) exactPaths() []string {
	return slices.DeleteFunc(slices.Clone(r.Paths), func(path string) bool { return !strings.HasPrefix(path, "/") || strings.ContainsAny(path, "*{}?") })
}

// Grants keeps the probes' policies for one kind of owner.
type Grants struct {
	options Options
	own     *owned.Set[*unstructured.Unstructured]
	// profiles is nil if the grants are off.
	profiles *kinds.Watch
}

// New returns the grants for owners of the same kind as the empty object owner.
func New(mgr manager.Manager, owner client.Object, options Options) (*Grants, error) {
	g := &Grants{options: options}
	var ownErr, profilesErr error
	g.own, ownErr = owned.NewSet(mgr, owner, emptyPolicy(), owned.Options{Name: "probe", Unwanted: true})
	if !options.Off {
		g.profiles, profilesErr = kinds.NewWatch(mgr, owner, emptyPolicy(), kinds.Options{
			Transform: options.trim, Unwanted: true,
			Affects: func(object client.Object) (string, bool) {
				policy, ok := object.(*unstructured.Unstructured)
				return object.GetNamespace(), ok && options.opens(policy)
			},
		})
	}
	return g, errors.Join(ownErr, profilesErr)
}

// Sources requeue an owner when its policy or its profile's changes.
func (g *Grants) Sources() []source.Source {
	if g.profiles == nil {
		return []source.Source{g.own}
	}
	return []source.Source{g.own, g.profiles}
}

// AtWaypoint returns what the Service's waypoint must admit, if it has one.
func (g *Grants) AtWaypoint(ctx context.Context, namespace string, request Request) []ambient.Probe {
	// Outside a profile, a waypoint admits nobody in any case.
	if g.options.NeedsKernelsRule {
		if policies, _ := g.openingPolicies(ctx, namespace); len(policies) == 0 {
			return nil
		}
	}
	var probes []ambient.Probe
	for _, path := range request.exactPaths() {
		probes = append(probes, ambient.Probe{Port: request.Port, Principal: g.options.Account.Principal(g.options.TrustDomain), Path: path})
	}
	return probes
}

// AtSidecar applies the policy for a pod with a sidecar. While there is no Service or no pod, a policy stays as it
// is, unless the profile no longer allows it.
func (g *Grants) AtSidecar(ctx context.Context, owner client.Object, service *corev1.Service, pod *corev1.Pod, request Request, report *reconciler.Report) {
	err := g.atSidecar(ctx, owner, service, pod, request)
	// Without Istio nothing refuses the probe, and without permission the probe's own failure says so.
	if _, unavailable := errors.AsType[*kinds.UnavailableError](err); !unavailable {
		report.Fail("PolicyFailed", err)
	}
}

func (g *Grants) atSidecar(ctx context.Context, owner client.Object, service *corev1.Service, pod *corev1.Pod, request Request) error {
	policies, err := g.openingPolicies(ctx, owner.GetNamespace())
	switch {
	case err != nil:
		return err
	case !slices.ContainsFunc(policies, coversPods):
		return g.own.Prune(ctx, owner)
	case service == nil || pod == nil:
		return nil
	case pod.Annotations[sidecarAnnotation] == "" || len(request.exactPaths()) == 0 || len(service.Spec.Selector) == 0:
		return g.own.Prune(ctx, owner)
	}
	_, err = g.own.Apply(ctx, owner, owned.Child[*unstructured.Unstructured]{Desired: g.options.policyFor(service, request), Copy: copyPolicy})
	return err
}

// openingPolicies returns objects that the cache shares.
func (g *Grants) openingPolicies(ctx context.Context, namespace string) ([]*unstructured.Unstructured, error) {
	if g.profiles == nil {
		return nil, nil
	}
	cached, err := g.profiles.Reader()
	if err != nil {
		return nil, err
	}
	found := &unstructured.UnstructuredList{}
	found.SetGroupVersionKind(emptyPolicy().GroupVersionKind().GroupVersion().WithKind("AuthorizationPolicyList"))
	if err := cached.List(ctx, found, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list the AuthorizationPolicies in %s: %w", namespace, err)
	}
	var policies []*unstructured.Unstructured
	for i := range found.Items {
		if g.options.opens(&found.Items[i]) {
			policies = append(policies, &found.Items[i])
		}
	}
	return policies, nil
}

func (o Options) policyFor(service *corev1.Service, request Request) *unstructured.Unstructured {
	operation := map[string]any{"methods": list("GET"), "paths": list(request.exactPaths()...)}
	for _, port := range service.Spec.Ports {
		if port.Port == request.Port && port.TargetPort.IntVal != 0 {
			operation["ports"] = list(strconv.Itoa(int(port.TargetPort.IntVal)))
		}
	}
	selector := map[string]any{}
	for key, value := range service.Spec.Selector {
		selector[key] = value
	}
	policy := emptyPolicy()
	policy.SetName(service.Name + "-probe")
	policy.Object["spec"] = map[string]any{
		"action":   "ALLOW",
		"selector": map[string]any{"matchLabels": selector},
		"rules": []any{map[string]any{
			"from": []any{map[string]any{"source": map[string]any{"principals": list(o.Account.Principal(o.TrustDomain))}}},
			"to":   []any{map[string]any{"operation": operation}},
		}},
	}
	return policy
}

func list(texts ...string) []any {
	values := make([]any, len(texts))
	for i, text := range texts {
		values[i] = text
	}
	return values
}

// copyPolicy compares exactly, since Istio's CRD has no defaults.
func copyPolicy(desired, target *unstructured.Unstructured) bool {
	if reflect.DeepEqual(desired.Object["spec"], target.Object["spec"]) {
		return false
	}
	target.Object["spec"] = desired.DeepCopy().Object["spec"]
	return true
}
