package reconciler

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func TestARouteThatIsNotReadyMayStillServe(t *testing.T) {
	refused := func(reason string, served publish.Served) publish.Outcome {
		return publish.Outcome{State: publish.Refused, Reason: reason, Served: served, Objects: []publish.Object{{Kind: "VirtualService"}}}
	}
	for name, c := range map[string]struct {
		outcome          publish.Outcome
		ifNew, ifServing bool
	}{
		"ready":                         {publish.Outcome{State: publish.Ready}, true, true},
		"just sent":                     {publish.Outcome{State: publish.Pending, Reason: "AwaitingGateway"}, false, true},
		"its gateway is gone":           {refused("GatewayNotFound", publish.ServedNo), false, false},
		"beside one that is served":     {refused("NotAllowedByListeners", publish.ServedYes), true, true},
		"withdrawn":                     {refused("NoGrants", publish.ServedUnknown), false, false},
		"an invalid change, unchecked":  {refused("InvalidRoute", publish.ServedUnknown), false, true},
		"an invalid change, not served": {refused("InvalidRoute", publish.ServedNo), false, false},
		"left as it was found":          {refused("RouteProtected", publish.ServedYes), true, true},
	} {
		var report Report
		report.Route(c.outcome, nil)
		if ifNew, ifServing := report.Routed(c.outcome, false), report.Routed(c.outcome, true); ifNew != c.ifNew || ifServing != c.ifServing {
			t.Errorf("%s: a new route serves: %t, and one that served: %t", name, ifNew, ifServing)
		}
	}
}
