package reconciler

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

func TestARouteThatIsNotReadyMayStillServe(t *testing.T) {
	refused := func(reason string, served metav1.ConditionStatus) publish.Outcome {
		return publish.Outcome{State: publish.Refused, Reason: reason, Served: served, Objects: []corev1.ObjectReference{{Kind: "VirtualService"}}}
	}
	for name, c := range map[string]struct {
		outcome          publish.Outcome
		ifNew, ifServing bool
	}{
		"ready":                         {publish.Outcome{State: publish.Ready}, true, true},
		"just sent":                     {publish.Outcome{State: publish.Pending, Reason: "AwaitingGateway"}, false, true},
		"its gateway is gone":           {refused("GatewayNotFound", metav1.ConditionFalse), false, false},
		"beside one that is served":     {refused("NotAllowedByListeners", metav1.ConditionTrue), true, true},
		"withdrawn":                     {refused("NoGrants", metav1.ConditionUnknown), false, false},
		"an invalid change, unchecked":  {refused("InvalidRoute", metav1.ConditionUnknown), false, true},
		"an invalid change, not served": {refused("InvalidRoute", metav1.ConditionFalse), false, false},
		"left as it was found":          {refused("RouteProtected", metav1.ConditionTrue), true, true},
	} {
		var report Report
		report.Route(c.outcome, nil)
		if ifNew, ifServing := report.Routed(c.outcome, false), report.Routed(c.outcome, true); ifNew != c.ifNew || ifServing != c.ifServing {
			t.Errorf("%s: a new route serves: %t, and one that served: %t", name, ifNew, ifServing)
		}
	}
}
