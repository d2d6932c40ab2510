package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
)

const authorizationHeader = "authorization"

// lostRemovals returns the headers that the found rules remove, and that the routes would forward. A rule
// is compared with those for the same prefix or, if there is none, with all.
func lostRemovals(found []routing.Rule, routes []routing.Route, removesAuthorization bool) []string {
	var all []routing.Rule
	for _, route := range routes {
		all = append(all, route.Rules...)
	}
	lost := sets.New[string]()
	for _, old := range found {
		successors := slices.DeleteFunc(slices.Clone(all), func(rule routing.Rule) bool {
			return strings.TrimSuffix(rule.Prefix, "/") != strings.TrimSuffix(old.Prefix, "/")
		})
		if len(successors) == 0 {
			successors = all
		}
		for _, name := range old.Headers.Remove {
			if len(successors) == 0 || slices.ContainsFunc(successors, func(rule routing.Rule) bool { return forwards(rule.Headers, name) }) {
				lost.Insert(strings.ToLower(name))
			}
		}
	}
	if removesAuthorization {
		lost.Delete(authorizationHeader)
	}
	return sets.List(lost)
}

// forwards reports whether the visitor's value of the header survives the changes. Envoy sets no empty value.
func forwards(changes routing.Headers, name string) bool {
	isIt := func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), name) }
	for other, value := range changes.Set {
		if isIt(other) && strings.TrimSpace(value) != "" {
			return false
		}
	}
	return !slices.ContainsFunc(changes.Remove, isIt)
}

// removeAuthorization makes the one change that also applies to objects that otherwise stay as they are. An
// update adopts the object, so it leaves out one that a takeover would have to check.
func (r routeObjects[T]) removeAuthorization(ctx context.Context) error {
	existing, err := r.list(ctx)
	errs := []error{fault.OfCleanUp(err, false)}
	for _, object := range existing {
		if object.GetDeletionTimestamp() == nil && r.checkTakeover(nil, object) == nil {
			_, err := r.Update(ctx, object, r.withoutAuthorization)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func virtualServiceWithoutAuthorization(service *istiov1.VirtualService) (changed bool) {
	for _, rule := range service.Spec.GetHttp() {
		request := rule.GetHeaders().GetRequest()
		if len(rule.GetRoute()) == 0 || !forwards(routing.Headers{Set: request.GetSet(), Remove: request.GetRemove()}, authorizationHeader) {
			continue
		}
		if rule.Headers == nil {
			rule.Headers = &istioapi.Headers{}
		}
		rule.Headers.Request = &istioapi.Headers_HeaderOperations{
			Set: request.GetSet(), Add: request.GetAdd(), Remove: append(request.GetRemove(), authorizationHeader),
		}
		changed = true
	}
	return changed
}

func httpRouteWithoutAuthorization(route *gatewayv1.HTTPRoute) (changed bool) {
	isIt := func(header gatewayv1.HTTPHeader) bool {
		return strings.EqualFold(string(header.Name), authorizationHeader)
	}
	for i := range route.Spec.Rules {
		rule := &route.Spec.Rules[i]
		if len(rule.BackendRefs) == 0 {
			continue
		}
		filter := headerFilterOf(*rule)
		if filter == nil {
			filter = &gatewayv1.HTTPHeaderFilter{}
			rule.Filters = append(rule.Filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterRequestHeaderModifier, RequestHeaderModifier: filter})
		}
		if slices.ContainsFunc(filter.Set, isIt) || !forwards(routing.Headers{Remove: filter.Remove}, authorizationHeader) {
			continue
		}
		// An HTTPRoute allows one action for a header.
		if added := slices.IndexFunc(filter.Add, isIt); added >= 0 {
			filter.Set = append(filter.Set, filter.Add[added])
			filter.Add = slices.DeleteFunc(filter.Add, isIt)
		} else {
			filter.Remove = append(filter.Remove, authorizationHeader)
		}
		changed = true
	}
	return changed
}

// headerFilterOf returns nil if the rule changes no request header.
func headerFilterOf(rule gatewayv1.HTTPRouteRule) *gatewayv1.HTTPHeaderFilter {
	for _, filter := range rule.Filters {
		if filter.RequestHeaderModifier != nil {
			return filter.RequestHeaderModifier
		}
	}
	return nil
}
