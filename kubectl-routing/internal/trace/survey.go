package trace

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// The steps that only a survey has.
const (
	stepController = "controller"
	stepWebhook    = "webhook"
)

// Survey checks a whole site by the steps of a trace. Each method returns the links that are not OK.
type Survey struct{ *tracer }

// NewSurvey takes all routes that could be read, and the error that hides the others.
func NewSurvey(cluster *read.Cluster, all []routes.Route, hidden error, options Options) Survey {
	t := newTracer(cluster, options)
	t.all, t.hidden = all, hidden
	return Survey{t}
}

// Route follows a request for each rule, and leaves out the state of the pods. Of its owner's routes, those that only redirect take part.
func (s Survey) Route(ctx context.Context, route routes.Route, own []routes.Route) []Link {
	own = slices.DeleteFunc(slices.Clone(own), func(other routes.Route) bool {
		return other.GetUID() != route.GetUID() && (other.Kind != route.Kind || other.Forwards())
	})
	found := &Report{}
	for _, request := range s.examples(ctx, []routes.Route{route}) {
		(&walk{tracer: s.tracer, Report: found, request: request, surveying: true}).travel(ctx, own)
	}
	if route.IsServers() && route.Forwards() && route.ProfileHost() == "" && s.hasProfileHosts() {
		found.broken(stepOrigins, "OnSharedHost", 0, "Set FORCE_HOST_CHANGE=true. Delete the route of a server whose object is gone.",
			"Other servers are on their profiles' hosts, but a page from one on the shared host can still act as its visitor")
	}
	return objections(found)
}

func (s Survey) hasProfileHosts() bool {
	return remember(s.tracer, "profile hosts", func() bool {
		return slices.ContainsFunc(s.all, func(route routes.Route) bool { return route.ProfileHost() != "" })
	})
}

func objections(r *Report) []Link {
	return slices.DeleteFunc(r.conclude().Chain, func(link Link) bool { return link.State == OK || link.State == Affected })
}

// Platform checks what all servers need, even while there is none. It takes the routes that the survey will follow.
func (s Survey) Platform(ctx context.Context, surveyed []routes.Route) []Link {
	r := &Report{}
	s.checkControllers(ctx, r)
	s.checkWebhooks(ctx, r)
	s.checkTenantsIngresses(ctx, r)
	s.checkCookie(ctx, r, "")
	if len(surveyed) == 0 && !slices.ContainsFunc(s.all, isDashboard) {
		r.unknown(stepGateway, "No gateway or login was checked, since neither a server nor the dashboard has a route")
	}
	for _, route := range s.all {
		if own := []routes.Route{route}; isDashboard(route) {
			for _, request := range s.examples(ctx, own) {
				(&walk{tracer: s.tracer, Report: r, request: request, surveying: true}).travel(ctx, own)
			}
		}
	}
	return objections(r)
}

func (s Survey) checkControllers(ctx context.Context, r *Report) {
	var served bool
	for _, kind := range routes.Kinds {
		if _, err := s.cluster.Mapper.RESTMapping(kind.GroupKind); read.Absent(err) {
			continue
		}
		served = true
		found, err := s.controllerOf(ctx, kind)
		if why := found.whyDown(time.Now()); !r.unread(stepController, err) && why != "" {
			r.broken(stepController, reasonControllerDown, 0, remedy(reasonControllerDown), "No controller runs for %ss: %s", kind.Kind, why)
		}
	}
	// Another program may use the library where Kubeflow is not installed.
	if !served && !slices.ContainsFunc(s.all, routes.Route.IsPublished) {
		r.broken(stepController, reasonControllerDown, 0, "Check --context, or see docs/guides/install.md.", "The cluster has none of Kubeflow's kinds, and no published route")
	}
}

// checkTenantsIngresses leaves an Ingress that a controller made, as KServe does, to the competing step.
func (s Survey) checkTenantsIngresses(ctx context.Context, r *Report) {
	all, err := s.ingresses(ctx)
	r.unread(stepCompeting, err)
	for _, found := range all {
		// One whose IngressClass is missing takes effect as soon as that is created.
		if found.vendor != istioVendor && found.vendor != "istio" || metav1.GetControllerOfNoCopy(found) != nil {
			continue
		}
		namespace := &corev1.Namespace{}
		if !r.unread(stepCompeting, client.IgnoreNotFound(s.cluster.Get(ctx, client.ObjectKey{Name: found.Namespace}, namespace))) && isProfile(namespace) {
			r.broken(stepCompeting, "TenantIngress", 0, "Delete it, or give it another class.", "%s is in a profile, and has Istio's class, so it can take any URL on the shared ingress", found)
		}
	}
}
