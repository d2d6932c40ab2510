package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
)

// errProtected means that an existing route object is not taken over, because that would remove
// something that may protect it, such as an authorization filter. Retry now and then.
var errProtected = errors.New("taking it over would remove that, so the route is left as it is")

// Takeover says which existing objects are an owner's route, although a publisher has not marked them
// or they have no owner: those of an earlier controller, and those restored from a backup.
//
// Without it, [Publisher.Publish] goes by the name, hosts, prefixes and Services of the route that it is
// given, and [Publisher.Withdraw] and [Publisher.Keep] find only objects that a publisher has marked.
type Takeover struct {
	// Recognize returns the name that the found object would have if it were the owner's, and whether
	// it has that route's shape. Only the name, the labels, the hosts, and each rule's prefix, Service, port and
	// removed headers are set.
	//
	// It is also asked about an object without an owner in the central namespace, or in one of [WithNamespaces],
	// if all of that object's destinations are in the owner's namespace.
	Recognize func(owner client.Object, found routing.Route, controlled bool) (name string, hasShape bool)
	// NameLabel holds the owner's name on routes whose names were generated. Default none.
	NameLabel string
	// Overwrite takes an object over even if that removes a filter, a match or a rule from it, which
	// is otherwise RouteProtected. It is for a controller that wrote those itself. Default false.
	Overwrite bool
}

// recognizeByRoutes is the default [Takeover.Recognize]. A named publisher takes over only objects that are
// named after one of its routes, since the others may belong to the unnamed publisher.
func (c *call) recognizeByRoutes(_ client.Object, found routing.Route, controlled bool) (name string, hasShape bool) {
	route := c.routes[max(0, slices.IndexFunc(c.routes, func(route routing.Route) bool { return route.Name == found.Name }))]
	same := targetsOf(found).Equal(targetsOf(route)) && labels.SelectorFromValidatedSet(route.Labels).Matches(labels.Set(found.Labels))
	// On other hosts it is someone else's way to the same Service.
	same = same && (controlled || isOnHosts(found, route, c.settings.Hosts))
	sharesService := servicesOf(found).Intersection(servicesOf(route)).Len() > 0
	labelled, name := found.Labels[childset.OwnerKindLabel] != "", route.Name
	if controlled && c.name == "" && (labelled || same && len(route.Labels) > 0) {
		name = found.Name
	}
	return name, same || sharesService && (controlled || labelled)
}

func isOnHosts(found, route routing.Route, sharedHosts []string) bool {
	hosts := route.Hosts
	if len(hosts) == 0 {
		hosts = sharedHosts
	}
	return !slices.ContainsFunc(found.Hosts, func(host string) bool {
		return !slices.ContainsFunc(hosts, func(own string) bool { return strings.EqualFold(strings.TrimSpace(own), host) })
	})
}

// recognizer returns nil if the call has nothing to go by.
func (c *call) recognizer() childset.Recognizer {
	recognize := c.takeover.Recognize
	if recognize == nil && len(c.routes) == 0 {
		return nil
	}
	if recognize == nil {
		recognize = c.recognizeByRoutes
	}
	return func(owner, found client.Object, controlled bool) (string, bool) {
		name, hasShape := recognize(owner, describe(found), controlled)
		// One that a publisher wrote, and that was restored without its owner, may have any shape.
		return name, hasShape || childset.IsLabelled(found) && childset.IsMarked(found)
	}
}

// homeOf returns the namespace of the object's destinations. If they are in several, the result names none.
func homeOf(object client.Object) string {
	_, namespaces := view(object).rules()
	return strings.Join(slices.Compact(namespaces), ",")
}

func describe(object client.Object) routing.Route {
	rules, _ := view(object).rules()
	return routing.Route{Name: object.GetName(), Labels: object.GetLabels(), Hosts: view(object).hosts(), Rules: rules}
}

// Restrictions that either back end can have.
const (
	narrowMatch    = "a match on more than a path's prefix"
	responseChange = "a change to a response's headers"
	closedPath     = "a rule that keeps some requests from the Service"
)

// isBarePath is true of the path that a route redirects to its prefix.
func isBarePath(path string, object routeObject) bool {
	rules, _ := object.rules()
	return path != "" && slices.ContainsFunc(rules, func(rule routing.Rule) bool { return rule.Prefix == path+"/" })
}

// checkExisting returns the first reason why one of the owner's objects may not be taken over.
func (b *backend) checkExisting(ctx context.Context) error {
	existing, err := b.listIfServed(ctx)
	for _, found := range existing {
		err = cmp.Or(err, b.checkTakeover(ctx, found))
	}
	return err
}

// checkTakeover allows every change to a route that is already ours, since that only repairs drift.
func (b *backend) checkTakeover(ctx context.Context, found client.Object) error {
	owner, marked := b.owner, childset.IsMarked(found)
	if b.takeover.Overwrite || metav1.IsControlledBy(found, owner) && (childset.IsLabelled(found) || marked) || marked && found.GetNamespace() != owner.GetNamespace() {
		return nil
	}
	had, lost := describe(found), sets.New(view(found).restrictions()...)
	if marked { // and restored, so it has what we wrote
		all, _ := b.buildAll(ctx, nil)
		for _, one := range all {
			lost.Delete(view(one.object).restrictions()...)
		}
	}
	// Some of its paths may go through a proxy that authorizes them.
	if services := servicesOf(had); services.Len() > 1 {
		for service := range services.Difference(servicesOf(b.routes...)) {
			lost.Insert("a rule for Service " + service)
		}
	}
	for _, name := range lostRemovals(had.Rules, b.routes) {
		if name != authorizationHeader || !b.settings.RemoveAuthorization {
			lost.Insert("a removal of the header " + name)
		}
	}
	if lost.Len() == 0 {
		return nil
	}
	return fmt.Errorf("%s %s has %s; %w", b.kind, found.GetName(), strings.Join(sets.List(lost), " and "), errProtected)
}

const authorizationHeader = "authorization"

// lostRemovals returns the headers that the found rules remove, and that the routes would forward. A rule
// is compared with those for the same prefix or, if there is none, with all.
func lostRemovals(found []routing.Rule, routes []routing.Route) (lost []string) {
	var all []routing.Rule
	for _, route := range routes {
		all = append(all, route.Rules...)
	}
	all = slices.DeleteFunc(all, isRedirect)
	for _, old := range found {
		successors := withPrefixOf(old, all)
		if len(successors) == 0 {
			successors = all
		}
		for _, name := range old.Headers.Remove {
			if len(successors) == 0 || slices.ContainsFunc(successors, func(rule routing.Rule) bool { return forwards(rule.Headers, name) }) {
				lost = append(lost, strings.ToLower(name))
			}
		}
	}
	return lost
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

// withPrefixOf returns those of the rules that have the same prefix as one.
func withPrefixOf(one routing.Rule, rules []routing.Rule) []routing.Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(rule routing.Rule) bool {
		return strings.TrimSuffix(rule.Prefix, "/") != strings.TrimSuffix(one.Prefix, "/")
	})
}

func targetsOf(route routing.Route) sets.Set[[2]string] {
	targets := sets.New[[2]string]()
	for _, rule := range route.Rules {
		for service := range servicesOf(routing.Route{Rules: []routing.Rule{rule}}) {
			targets.Insert([2]string{strings.TrimSuffix(rule.Prefix, "/"), service})
		}
	}
	return targets
}

func servicesOf(routes ...routing.Route) sets.Set[string] {
	services := sets.New[string]()
	for _, route := range routes {
		for _, backend := range route.Backends() {
			services.Insert(backend.Name)
		}
	}
	return services
}
