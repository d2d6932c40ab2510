// Package routes reads VirtualServices and HTTPRoutes as one kind, and reads their owners.
package routes

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/authz"
	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// The back ends.
const (
	VirtualService = "VirtualService"
	HTTPRoute      = "HTTPRoute"
)

// Route is a stored route of either kind.
type Route struct {
	client.Object
	Kind string
	// OwnerKind is as in "notebook.kubeflow.org", or empty if the route has no owner.
	OwnerKind string
	Owner     client.ObjectKey
	// Rules have the order of the object's.
	Rules []Rule
	// Prefixes has, for each match, text that starts every path that it takes.
	Prefixes []string
	// MeshHosts are the hosts for which it applies inside the mesh. A Service beside it has its short name.
	MeshHosts []string
	// Match returns the rule that takes a request, whatever its host.
	Match func(match.Request) (match.Rule, bool)
}

// Rule is what a route does with the requests that one rule takes.
type Rule struct {
	Backends []Backend
	// Answer says what a rule without back ends does, such as "redirects", or is empty if it does nothing.
	Answer string
	// Status is that of a fixed answer.
	Status int
	// Headers has the new value of each request header that it changes, as [authz.Request] spells both.
	Headers authz.Request
	// Unevaluated names the fields that may change the answer, and that the plugin does not evaluate.
	Unevaluated []string
	Redirect    Redirect
	// Examples are requests that it matches, without a host. A regular expression gives none.
	Examples []match.Request
}

// Redirect has only the parts of the URL that a rule changes.
type Redirect struct {
	Scheme, Host, Path string
	Port               int32
}

// redirectTo takes a host with or without its port.
func (r *Rule) redirectTo(scheme, host string, port int32, path string) {
	host, _, _ = strings.Cut(strings.ToLower(host), ":")
	r.Redirect, r.Answer = Redirect{scheme, host, path, port}, strings.TrimSuffix("redirects to "+host+path, " to ")
}

// Backend is a Service, unless Other describes something else.
type Backend struct {
	Service client.ObjectKey
	// Port is zero if the route leaves it to the Service.
	Port int32
	// Domain is the cluster's, if the route spells it out.
	Domain string
	Other  string
}

func (r Route) String() string { return r.Kind + " " + client.ObjectKeyFromObject(r).String() }

// List returns the routes that it can read even with an error. An empty namespace means all.
func List(ctx context.Context, reader client.Reader, namespace string) (all []Route, err error) {
	var services istiov1.VirtualServiceList
	var httpRoutes gatewayv1.HTTPRouteList
	err = errors.Join(reader.List(ctx, &services, client.InNamespace(namespace)), reader.List(ctx, &httpRoutes, client.InNamespace(namespace)))
	for _, service := range services.Items {
		all = append(all, fromVirtualService(service))
	}
	for i := range httpRoutes.Items {
		all = append(all, fromHTTPRoute(&httpRoutes.Items[i]))
	}
	for i := range all {
		all[i].OwnerKind, all[i].Owner = owned.ClaimedOwner(all[i].Object)
	}
	return all, err
}

// changeHeaders records a rule's changes. Envoy evaluates a value that has a "%", and an added one joins the visitor's.
func (r *Rule) changeHeaders(set, add map[string]string, remove []string) {
	r.Headers = authz.Request{}
	for _, name := range remove {
		r.Headers[authz.Header(name)] = ""
	}
	for name, value := range set {
		if strings.Contains(value, "%") {
			value = authz.Present
		}
		r.Headers[authz.Header(name)] = value
	}
	for name := range add {
		r.Headers[authz.Header(name)] = authz.Present
	}
}

// limitTime takes a timeout for harmless if a page can load within it. Zero means none.
func (r *Rule) limitTime(timeout time.Duration) {
	if timeout > 0 && timeout < time.Second {
		r.Unevaluated = append(r.Unevaluated, "a timeout of "+timeout.String())
	}
}

// IsPublished reports whether the library, or one of Kubeflow's controllers, wrote the route.
func (r Route) IsPublished() bool {
	return r.OwnerKind != "" && (r.GetLabels()[owned.OwnerKindLabel] != "" || r.IsServers())
}

// IsServers reports whether the route belongs to one of Kubeflow's servers.
func (r Route) IsServers() bool { return IsKubeflows(r.OwnerKind) }

// ProfileHost returns the host that a server's route has to itself and its profile, or "" on a shared one.
func (r Route) ProfileHost() string {
	if !r.IsServers() {
		return ""
	}
	return r.GetAnnotations()["routing.kubeflow.org/profile-host"]
}

// Forwards reports whether any rule has a back end.
func (r Route) Forwards() bool {
	return slices.ContainsFunc(r.Rules, func(rule Rule) bool { return len(rule.Backends) > 0 })
}

// ClaimsOwner reports whether an object names the route's owner as its own.
func (r Route) ClaimsOwner(object client.Object) bool {
	kind, owner := owned.ClaimedOwner(object)
	return kind == r.OwnerKind && owner == r.Owner
}

func example(method, path string) match.Request {
	return match.Request{Method: cmp.Or(strings.ToUpper(method), http.MethodGet), Path: cmp.Or(path, "/"), Header: http.Header{}}
}
