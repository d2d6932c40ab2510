package guard

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/gateways"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

const waypointClass = "istio-waypoint"

type waypoint struct {
	namespace, name, principal string
	rootNamespace              string
}

// waypointFor returns the waypoint of the Services in a namespace.
func waypointFor(namespace string, settings routing.Settings) waypoint {
	home, name, _ := strings.Cut(settings.Waypoint, "/")
	if home == "." {
		home = namespace
	}
	return waypoint{
		namespace: home, name: name, rootNamespace: settings.RootNamespace,
		principal: settings.TrustDomain + "/ns/" + home + "/sa/" + cmp.Or(settings.WaypointServiceAccount, name),
	}
}

func (w waypoint) String() string { return w.namespace + "/" + w.name }

func (w waypoint) labels() map[string]string {
	return map[string]string{
		"istio.io/use-waypoint":           w.name,
		"istio.io/use-waypoint-namespace": w.namespace,
		"istio.io/ingress-use-waypoint":   "true",
	}
}

// checkReady need not cost an existing route: without its waypoint, a captured pod refuses the
// gateway. But a new one waits, since an Istio without ambient mode neither runs waypoints nor
// captures pods, and a pod shows that only once it runs.
func (w waypoint) checkReady(gateway *gatewayv1.Gateway, presence gateways.Presence, namespace string, namespaceLabels labels.Set) *problem {
	switch presence {
	case gateways.Hidden:
		return nil
	case gateways.Unknown:
		return problemf(reason.Retrying, "Waypoint %s cannot be read just now", w)
	case gateways.Missing, gateways.NotServed:
		return problemf(reason.WaypointNotReady, "AMBIENT_WAYPOINT names the Gateway %s, which does not exist", w)
	case gateways.Found:
	}
	if cause := gateways.NotProgrammed(gateway); cause != "" {
		return problemf(reason.WaypointNotReady, "The waypoint does not run: %s", cause)
	}
	if !slices.ContainsFunc(gateway.Spec.Listeners, func(listener gatewayv1.Listener) bool {
		return gateways.Admits(gateway, listener, namespace, func() labels.Set { return namespaceLabels })
	}) {
		return problemf(reason.WaypointNotReady, "No listener of waypoint %s admits namespace %s in its allowedRoutes", w, namespace)
	}
	return nil
}

// obeys reports whether the policy covers every Service behind the waypoint.
func (w waypoint) obeys(p policy) bool {
	return slices.ContainsFunc(p.targets(), func(t target) bool {
		return p.GetNamespace() == w.namespace && t == target{gatewayv1.GroupName, "Gateway", w.name} ||
			p.GetNamespace() == w.rootNamespace && t == target{gatewayv1.GroupName, "GatewayClass", waypointClass}
	})
}

// checkDefaultDeny guards the pods' policy, which trusts all that the waypoint forwards. A waypoint
// without a policy forwards anyone to any other Service that selects the pods.
func (w waypoint) checkDefaultDeny(namespace string, policies []policy) *problem {
	var denies bool
	for _, p := range policies {
		if p.action() != allow || !w.obeys(p) || p.isDryRun() {
			continue
		}
		ownGrant := p.GetNamespace() == namespace && p.isGrant()
		if !ownGrant && slices.ContainsFunc(p.rules(), hasNoSource) {
			return problemf(reason.NoDefaultDeny, "%s opens every Service behind waypoint %s: one of its rules has no from", p, w)
		}
		denies = denies || len(p.rules()) == 0 && p.isReliable()
	}
	if !denies {
		return problemf(reason.NoDefaultDeny, "Waypoint %s has no default deny: it needs an ALLOW AuthorizationPolicy without rules that targets its Gateway", w)
	}
	return nil
}
