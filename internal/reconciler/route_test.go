package reconciler

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func TestARouteThatIsNotReadyMayStillServe(t *testing.T) {
	refused := func(reason string, objects ...publish.Object) publish.Outcome {
		return publish.Outcome{State: publish.Refused, Reason: reason, Objects: objects}
	}
	for name, c := range map[string]struct {
		outcome          publish.Outcome
		ifNew, ifServing bool
	}{
		"ready":                   {publish.Outcome{State: publish.Ready}, true, true},
		"just sent":               {publish.Outcome{State: publish.Pending, Reason: "AwaitingGateway"}, false, true},
		"no CRD":                  {refused("KindNotServed"), false, false},
		"refused by the gateway":  {refused("NotAllowedByListeners", publish.Object{Kind: "HTTPRoute"}), false, false},
		"beside a VirtualService": {refused("NotAllowedByListeners", publish.Object{Kind: "HTTPRoute"}, publish.Object{Kind: "VirtualService"}), true, true},
		"before the old one goes": {refused("KindNotServed", publish.Object{Kind: "HTTPRoute", Superseded: true}), true, true},
		"an invalid change":       {refused("InvalidRoute"), false, true},
		"left as it was found":    {refused("RouteProtected"), true, true},
	} {
		var report Report
		report.Route(c.outcome, nil)
		if ifNew, ifServing := report.Routed(c.outcome, false), report.Routed(c.outcome, true); ifNew != c.ifNew || ifServing != c.ifServing {
			t.Errorf("%s: a new route serves: %t, and one that served: %t", name, ifNew, ifServing)
		}
	}
}
