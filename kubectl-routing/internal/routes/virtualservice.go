package routes

import (
	"cmp"
	"fmt"
	"strings"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
)

func fromVirtualService(service *istiov1.VirtualService) Route {
	route := Route{Object: service, Kind: VirtualService, Match: func(in match.Request) (match.Rule, bool) { return match.VirtualService(&service.Spec, in) }}
	for _, stored := range service.Spec.GetHttp() {
		var rule Rule
		for _, to := range stored.GetRoute() {
			if to.GetWeight() > 0 || len(stored.GetRoute()) == 1 {
				rule.Backends = append(rule.Backends, destination(to.GetDestination(), service.Namespace))
			}
		}
		switch redirect, delegate := stored.GetRedirect(), stored.GetDelegate(); {
		case redirect != nil:
			if rule.Answer = "redirects"; redirect.GetAuthority() == "" {
				rule.RedirectPath = redirect.GetUri()
			}
		case stored.GetDirectResponse() != nil:
			rule.Answer = fmt.Sprintf("answers %d itself", stored.GetDirectResponse().GetStatus())
		case delegate != nil:
			rule.Backends = []Backend{{Other: "the delegate VirtualService " + cmp.Or(delegate.GetNamespace(), service.Namespace) + "/" + delegate.GetName()}}
		}
		matches := stored.GetMatch()
		if len(matches) == 0 {
			matches = []*istioapi.HTTPMatchRequest{{}}
		}
		for _, m := range matches {
			if m.GetUri().GetRegex() != "" {
				continue
			}
			request := example(m.GetMethod().GetExact(), cmp.Or(m.GetUri().GetPrefix(), m.GetUri().GetExact()))
			for name, value := range m.GetHeaders() {
				request.Header.Set(name, cmp.Or(value.GetExact(), value.GetPrefix()))
			}
			rule.Examples = append(rule.Examples, request)
		}
		route.Rules = append(route.Rules, rule)
	}
	return route
}

// destination reads a name without a dot as a Service beside the route, as Istio does.
func destination(to *istioapi.Destination, namespace string) Backend {
	backend := Backend{Port: int32(to.GetPort().GetNumber())}
	switch parts := strings.Split(to.GetHost(), "."); {
	case len(parts) == 1:
		backend.Service = client.ObjectKey{Namespace: namespace, Name: parts[0]}
	case len(parts) > 3 && parts[2] == "svc":
		backend.Service = client.ObjectKey{Namespace: parts[1], Name: parts[0]}
	default:
		backend.Other = "the host " + to.GetHost()
	}
	return backend
}
