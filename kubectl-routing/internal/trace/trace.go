// Package trace follows a request from a gateway to a pod through the cluster's objects, and finds the first
// broken link. It sends no request itself. A step is OK only if all that can change its answer was evaluated, or
// is known to be harmless. Anything else makes it unknown.
package trace

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// Options describe the request and the mesh.
type Options struct {
	// Namespace is that of an object.
	Namespace string
	// User is the value of UserHeader after the login. Without one, the trace is for anyone who is admitted.
	User, UserHeader string
	// Method is GET by default, or the one that a route's rule asks for.
	Method string
	// TrustDomain and RootNamespace override the mesh's configuration.
	TrustDomain, RootNamespace string
	// Hosts are those of the dashboard, if the user knows them.
	Hosts []string
	// CookieDomains override what the plugin reads from oauth2-proxy's pod.
	CookieDomains []string
}

// tracer is one run of the command.
type tracer struct {
	Options
	// start is the URL's address.
	start   address
	cluster *read.Cluster
	all     []routes.Route
	// hidden is set if all lacks some routes.
	hidden error
	// known holds what many requests share. See [remember].
	known map[any]any
}

func newTracer(cluster *read.Cluster, options Options) *tracer {
	return &tracer{Options: options, cluster: cluster, known: map[any]any{}}
}

// remember computes a value once for each type and key.
func remember[T any](t *tracer, key string, compute func() T) T {
	type typed struct {
		goType reflect.Type
		key    string
	}
	id := typed{reflect.TypeFor[T](), key}
	value, found := t.known[id].(T)
	if !found {
		value = compute()
		t.known[id] = value
	}
	return value
}

// once runs a check once for each key, and returns what it found.
func (t *tracer) once(key string, check func(found *Report)) *Report {
	return remember(t, key, func() *Report {
		found := &Report{}
		check(found)
		return found
	})
}

// walk is one request on its way.
type walk struct {
	*tracer
	*Report
	address
	request match.Request
	// owner has no object if there is none, or it may not be read.
	owner routes.Owner
	// chosen and gateway are set once the request has found its route.
	chosen  candidate
	gateway runningGateway
	// surveying leaves out what only concerns the server's owner, such as a pod that is not ready.
	surveying bool
}

// Run follows a URL, or a request for each rule of an object's routes. Of several it returns the worst.
func Run(ctx context.Context, cluster *read.Cluster, target Target, options Options) (*Report, error) {
	t := newTracer(cluster, options)
	if target.request != nil {
		t.start = target.address
		return t.traceURL(ctx, *target.request), nil
	}
	object, err := t.resolve(target.resource, client.ObjectKey{Namespace: options.Namespace, Name: target.name})
	if err != nil {
		return nil, err
	}
	if err := cluster.RequireNamespace(ctx, object.key.Namespace); err != nil {
		return nil, err
	}
	t.listRoutes(ctx, object.key.Namespace)
	object = t.topOwner(ctx, object)
	own := t.routesOf(object)
	var reports []*Report
	var followed []string
	for _, request := range t.examples(ctx, own) {
		report := t.follow(ctx, &object, own, request)
		reports, followed = append(reports, report), append(followed, report.Request)
	}
	if len(reports) == 0 {
		return t.follow(ctx, &object, own, match.Request{}), nil
	}
	worst := slices.MinFunc(reports, func(a, b *Report) int { return cmp.Compare(health(a), health(b)) })
	if others := slices.DeleteFunc(followed, func(request string) bool { return request == worst.Request }); len(others) > 0 {
		worst.note("These requests were followed too; give a URL to see one: %s", shortList(others))
	}
	return worst, nil
}

func health(r *Report) int {
	switch faulty, complete := r.Verdict(); {
	case faulty:
		return 0
	case !complete:
		return 1
	}
	return 2
}

func (t *tracer) traceURL(ctx context.Context, request match.Request) *Report {
	object, isKubeflows := t.ownerOfPath(request.Path)
	t.listRoutes(ctx, cmp.Or(object.key.Namespace, t.Namespace))
	request = t.complete(request)
	meant, found := t.closestRoute(ctx, request)
	if isKubeflows {
		// A route that someone wrote for a path that only looks like Kubeflow's is followed as any other.
		if _, err := t.get(ctx, object); !read.Absent(err) || !found || meant.rule.CatchAll {
			return t.follow(ctx, &object, t.routesOf(object), request)
		}
	}
	if !found {
		return t.follow(ctx, nil, nil, request)
	}
	if meant.route.OwnerKind != "" {
		if owner, err := t.resolve(meant.route.OwnerKind, meant.route.Owner); err == nil {
			return t.follow(ctx, &owner, t.routesOf(owner), request)
		}
	}
	return t.follow(ctx, nil, []routes.Route{meant.route}, request)
}

// listRoutes falls back to one namespace for a user who may not list routes cluster-wide.
func (t *tracer) listRoutes(ctx context.Context, namespace string) {
	if t.all, t.hidden = routes.List(ctx, t.cluster, ""); t.hidden != nil && len(t.all) == 0 && namespace != "" {
		t.all, _ = routes.List(ctx, t.cluster, namespace)
	}
}

// routesOf returns the routes that an object owns. A route stands for itself, and a Service without
// routes of its own for those that lead to it.
func (t *tracer) routesOf(object reference) []routes.Route {
	var own, leading []routes.Route
	for _, route := range t.all {
		if route.OwnerKind == routes.Label(object.kind.GroupKind()) && route.Owner == object.key ||
			route.Kind == object.kind.Kind && client.ObjectKeyFromObject(route) == object.key {
			own = append(own, route)
		}
		if object.kind.Kind == "Service" && object.kind.Group == "" && slices.ContainsFunc(route.Rules, func(rule routes.Rule) bool {
			return slices.ContainsFunc(rule.Backends, func(b routes.Backend) bool { return b.Service == object.key })
		}) {
			leading = append(leading, route)
		}
	}
	if len(own) == 0 {
		return leading
	}
	return own
}

// examples returns one request for each rule that forwards, the shortest path first.
func (t *tracer) examples(ctx context.Context, own []routes.Route) (requests []match.Request) {
	seen := map[string]bool{}
	for _, route := range own {
		for _, rule := range route.Rules {
			for _, request := range rule.Examples {
				for _, request.Host = range t.exampleHosts(ctx, route) {
					request = t.complete(request)
					key := fmt.Sprint(request)
					if _, matches := route.Match(request); matches && len(rule.Backends) > 0 && !seen[key] {
						seen[key], requests = true, append(requests, request)
					}
				}
			}
		}
	}
	slices.SortStableFunc(requests, func(a, b match.Request) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	return requests
}

func (t *tracer) complete(request match.Request) match.Request {
	request.Method = cmp.Or(t.Method, request.Method, http.MethodGet)
	if t.User != "" {
		return request.With(t.UserHeader, t.User)
	}
	return request
}

// follow takes a request that is meant for one of the routes. Without a path, it only says why there is none.
func (t *tracer) follow(ctx context.Context, object *reference, own []routes.Route, request match.Request) *Report {
	w := &walk{tracer: t, Report: &Report{User: t.User}, address: t.start, request: request}
	if request.Path != "" {
		w.Request = request.Method + " " + request.Host + request.Path // a query may hold a token
	}
	page := stoppedPage(own, request)
	if page != "" {
		w.note("Until the next pod is ready, a browser that opens the URL is sent to %s. Open tabs and API calls get 503.", page)
	}
	if object != nil && !w.checkObject(ctx, *object) {
		return w.conclude()
	}
	if !w.travel(ctx, own) {
		w.explainNoRoute(ctx, own)
	} else if page != "" && w.first(Broken) < 0 {
		w.broken(stepRoute, routes.NotReconciled, http.StatusFound, remedy(routes.NotReconciled), "The server runs, but its route still sends browsers to %s", page)
	}
	return w.conclude()
}

// travel takes the request all the way, and reports whether a rule matches it.
func (w *walk) travel(ctx context.Context, own []routes.Route) bool {
	passed, found := w.enter(ctx, own)
	if found {
		for _, backend := range w.chosen.action().Backends {
			w.checkBackend(ctx, backend, passed)
		}
	}
	return found
}
