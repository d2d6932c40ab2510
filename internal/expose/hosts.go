package expose

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// record is what an owner's stored routes say.
type record struct {
	// hosts has an entry for each object that serves, which is empty for the shared hosts.
	hosts              []string
	redirects, stopped bool
	// unadopted means that one of the objects is still as another controller wrote it.
	unadopted bool
}

func recordOf(routes []metav1.Object) (r record) {
	for _, route := range routes {
		switch noted := route.GetAnnotations(); {
		case route.GetDeletionTimestamp() != nil:
		case noted[redirectAnnotation] != "":
			r.redirects = true
		default:
			r.hosts = append(r.hosts, noted[hostAnnotation])
			r.stopped = r.stopped || noted[stoppedAnnotation] != ""
			r.unadopted = r.unadopted || route.GetLabels()[owned.OwnerKindLabel] == ""
		}
	}
	return r
}

func (r record) servesBesides(host string) bool {
	return slices.ContainsFunc(r.hosts, func(other string) bool { return other != host })
}

// addressOf keeps a running server on its host, since an open tab cannot save through a redirect. It does not follow
// readiness up and down, since each change is a write of the route.
func (o Options) addressOf(owner client.Object, stored record, phase Phase, prefixes int) address {
	a := address{host: o.hostOf(owner.GetNamespace())}
	down := phase == Stopped || phase == Unready && stored.stopped
	if down && o.stoppedPage != "" {
		a.stoppedPage, a.stoppedPrefixes = fillIn(o.stoppedPage, owner.GetNamespace(), owner.GetName()), prefixes
	}
	if down || o.forceHostChange || len(stored.hosts) == 0 || slices.Contains(stored.hosts, a.host) {
		return a
	}
	// A route that was restored from another namespace names that profile's host.
	if current := stored.hosts[0]; current == "" || strings.HasPrefix(current, owner.GetNamespace()+".") {
		a.host = current
	}
	return a
}

// publishAt lets the shared hosts redirect only once the profile's host serves.
func (e *Exposer) publishAt(ctx context.Context, owner client.Object, at address, stored record, plain routing.Route, probes []ambient.Probe) (publish.Outcome, error) {
	serving := at.serving(plain, e.settings)
	if at.host == "" {
		return e.publisher.Publish(ctx, owner, serving, probes...)
	}
	if stored.servesBesides(at.host) && !stored.redirects {
		outcome, err := e.publisher.Publish(ctx, owner, serving, probes...)
		if err != nil {
			return outcome, err
		}
	}
	return e.publisher.PublishAll(ctx, owner, []routing.Route{serving, at.redirecting(plain)}, probes...)
}

// reportAddress says how the address falls short of what the operator asked for.
func (e *Exposer) reportAddress(owner client.Object, at address, exposed *Exposed, report *reconciler.Report) {
	warn := func(reason, message string) {
		report.Notice(reason, message)
		exposed.Route.Message += "; " + message
	}
	if wanted := e.options.hostOf(owner.GetNamespace()); at.host != wanted {
		exposed.HostChangePending = true
		warn("HostChangePending", "The server moves from "+hostName(at.host)+" to "+hostName(wanted)+" at its next start")
	}
	if at.host != "" && !checksOrigins(e.settings) {
		warn("OriginNotChecked", "Pages from other origins can use the server, since K8S_GATEWAY_FEATURES rules out HeaderRegex or HTTPRoutePathRedirect")
	}
}

func hostName(host string) string { return cmp.Or(host, "the shared host") }

// enforceHost removes a route that a forced change of host has left behind. Otherwise a tenant could stay on the
// dashboard's origin by a finalizer or an invalid spec. A route that was not taken over may have a protection that ours lacks.
func (e *Exposer) enforceHost(ctx context.Context, owner client.Object, report *reconciler.Report) {
	if !e.options.forceHostChange {
		return
	}
	routes, err := e.publisher.Existing(ctx, owner)
	report.Fail("RouteNotRemoved", err)
	wanted := e.options.hostOf(owner.GetNamespace())
	if stored := recordOf(routes); stored.servesBesides(wanted) && !stored.unadopted {
		report.Notice("HostChangeFailed", "The route is removed, since it cannot be moved to "+hostName(wanted)+" and FORCE_HOST_CHANGE is set")
		report.Fail("RouteNotRemoved", e.publisher.Withdraw(ctx, owner))
	}
}
