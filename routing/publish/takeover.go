package publish

import (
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
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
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
	// it has that route's shape. Only the name, the labels, the hosts, and each rule's prefix, Service and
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
	labelled, name := found.Labels[owned.OwnerKindLabel] != "", route.Name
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

func (k *routeKind[T]) recognizer(c *call) childset.Recognizer[T] {
	if c.recognize == nil {
		return nil
	}
	return func(owner client.Object, found T, controlled bool) (string, bool) {
		// Owners in many namespaces can have one name, and none may take another's route.
		if !controlled && owner.GetNamespace() != found.GetNamespace() && !childset.IsMarked(found) && !k.leadsOnlyTo(found, owner.GetNamespace()) {
			return "", false
		}
		name, hasShape := c.recognize(owner, routing.Route{Name: found.GetName(), Labels: found.GetLabels(), Hosts: k.hosts(found), Rules: k.rules(found)}, controlled)
		// One that a publisher wrote, and that was restored without its owner, may have any shape.
		return name, hasShape || childset.IsLabelled(found) && childset.IsMarked(found)
	}
}

// Restrictions that either back end can have.
const (
	narrowMatch    = "a match on more than a path's prefix"
	responseChange = "a change to a response's headers"
	closedPath     = "a rule that keeps some requests from the Service"
)

// isBarePath is true of the path that a route redirects to its prefix.
func isBarePath(path string, rules []routing.Rule) bool {
	return path != "" && slices.ContainsFunc(rules, func(rule routing.Rule) bool { return rule.Prefix == path+"/" })
}

// checkTakeover allows every change to a route that is already ours, since that only repairs drift.
func (r routeObjects[T]) checkTakeover(routes []routing.Route, found T) error {
	owner, marked := r.owner, childset.IsMarked(found)
	if r.call.takeover.Overwrite || metav1.IsControlledBy(found, owner) && (childset.IsLabelled(found) || marked) || marked && found.GetNamespace() != owner.GetNamespace() {
		return nil
	}
	unsupported := r.unsupported(found)
	if marked && slices.ContainsFunc(routes, matchesNarrowly) { // as it did when it was backed up
		unsupported = slices.DeleteFunc(unsupported, func(what string) bool { return what == narrowMatch })
	}
	if marked && slices.ContainsFunc(routes, changesResponses) {
		unsupported = slices.DeleteFunc(unsupported, func(what string) bool { return what == responseChange })
	}
	// Some of its paths may go through a proxy that authorizes them.
	if services := servicesOf(routing.Route{Rules: r.rules(found)}); services.Len() > 1 {
		for _, service := range sets.List(services.Difference(servicesOf(routes...))) {
			unsupported = append(unsupported, "a rule for Service "+service)
		}
	}
	for _, name := range lostRemovals(r.rules(found), routes, r.call.settings.RemoveAuthorization) {
		unsupported = append(unsupported, "a removal of the header "+name)
	}
	if len(unsupported) == 0 {
		return nil
	}
	slices.Sort(unsupported)
	return fmt.Errorf("%s %s has %s; %w", r.kind, found.GetName(), strings.Join(slices.Compact(unsupported), " and "), errProtected)
}

func matchesNarrowly(route routing.Route) bool {
	return slices.ContainsFunc(route.Rules, func(rule routing.Rule) bool {
		return rule.Regex != "" || len(rule.MatchHeaders)+len(rule.MatchHeaderPrefixes) > 0
	})
}

func changesResponses(route routing.Route) bool {
	return slices.ContainsFunc(route.Rules, func(rule routing.Rule) bool {
		return len(rule.ResponseHeaders.Set)+len(rule.ResponseHeaders.Add)+len(rule.ResponseHeaders.Remove) > 0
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
