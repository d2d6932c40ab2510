package publish

import (
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func virtualServices(settings routing.Settings) routeKind[*istiov1.VirtualService] {
	return routeKind[*istiov1.VirtualService]{
		kind:     "VirtualService",
		on:       settings.UseIstio,
		empty:    &istiov1.VirtualService{},
		settings: settings,
		build:    routing.BuildVirtualService,
		copy:     routing.CopyVirtualServiceFields,
		targets:  virtualServiceTargets,
		// Istio writes no status to rely on.
		verdict: func(stored *istiov1.VirtualService) Outcome {
			return Outcome{State: Ready, Reason: "Published", Message: "VirtualService " + stored.Name + " is stored"}
		},
	}
}

func virtualServiceTargets(service *istiov1.VirtualService) sets.Set[string] {
	targets := sets.New[string]()
	for _, rule := range service.Spec.GetHttp() {
		for _, match := range rule.GetMatch() {
			for _, route := range rule.GetRoute() {
				targets.Insert(match.GetUri().GetPrefix() + " " + route.GetDestination().GetHost())
			}
		}
	}
	return targets
}
