package publish

import (
	"errors"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func TestAHeldRouteGetsNoNewDestination(t *testing.T) {
	lab, settings := routing.Rule{Prefix: "/lab/", Service: "lab", Port: 80}, routing.DefaultSettings()
	route := routing.Route{Name: "lab", Rules: []routing.Rule{lab}}
	service, serviceErr := routing.BuildVirtualService("team", route, settings)
	httpRoute, httpRouteErr := routing.BuildHTTPRoute("team", route, settings)
	if err := errors.Join(serviceErr, httpRouteErr); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		rules   []routing.Rule
		allowed bool
	}{
		"another path to the same port": {[]routing.Rule{{Prefix: "/lab/metrics", Service: "lab", Port: 80}, lab}, true},
		"another path to a new port":    {[]routing.Rule{{Prefix: "/lab/ui/", Service: "lab", Port: 81}, lab}, false},
		"the same path to a new port":   {[]routing.Rule{{Prefix: "/lab/", Service: "lab", Port: 81}}, false},
		"the same path to a new name":   {[]routing.Rule{{Prefix: "/lab/", Service: "other", Port: 80}}, false},
	} {
		for _, stored := range []client.Object{service, httpRoute} {
			if got := leadsNowhereNew(test.rules, describe(stored).Rules); got != test.allowed {
				t.Errorf("%s, on a %T: allowed is %t", name, stored, got)
			}
		}
	}
}
