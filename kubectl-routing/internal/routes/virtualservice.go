package routes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/mesh"
)

// knownRuleFields are evaluated, or leave the answer as it is.
var knownRuleFields = []string{
	"name", "match", "route", "redirect", "directResponse", "delegate", "rewrite", "timeout", "retries", "headers",
	"corsPolicy", "mirror", "mirrors", "mirrorPercent", "mirrorPercentage",
}

func fromVirtualService(service *istiov1.VirtualService) Route {
	route := Route{Object: service, Kind: VirtualService, Match: func(in match.Request) (match.Rule, bool) { return match.VirtualService(&service.Spec, in) }}
	if gateways := service.Spec.GetGateways(); len(gateways) == 0 || slices.Contains(gateways, "mesh") {
		route.MeshHosts = service.Spec.GetHosts()
	}
	for _, stored := range service.Spec.GetHttp() {
		rule := Rule{Unevaluated: mesh.OtherFields(stored, knownRuleFields...)}
		rule.limitTime(stored.GetTimeout().AsDuration())
		rule.limitTime(stored.GetRetries().GetPerTryTimeout().AsDuration())
		headers := stored.GetHeaders().GetRequest()
		rule.changeHeaders(headers.GetSet(), headers.GetAdd(), headers.GetRemove())
		for _, to := range stored.GetRoute() {
			if to.GetWeight() > 0 || len(stored.GetRoute()) == 1 {
				rule.Backends = append(rule.Backends, Destination(to.GetDestination().GetHost(), to.GetDestination().GetPort().GetNumber(), service.Namespace))
				rule.Unevaluated = slices.Concat(rule.Unevaluated, mesh.OtherFields(to, "destination", "weight"), mesh.OtherFields(to.GetDestination(), "host", "port"))
			}
		}
		switch redirect, delegate := stored.GetRedirect(), stored.GetDelegate(); {
		case redirect != nil:
			rule.redirectTo(redirect.GetScheme(), redirect.GetAuthority(), int32(redirect.GetPort()), redirect.GetUri())
			rule.Unevaluated = append(rule.Unevaluated, mesh.OtherFields(redirect, "scheme", "authority", "port", "derivePort", "uri", "redirectCode")...)
		case stored.GetDirectResponse() != nil:
			rule.Status = int(stored.GetDirectResponse().GetStatus())
			rule.Answer = fmt.Sprintf("answers %d itself", rule.Status)
		case delegate != nil:
			rule.Backends = []Backend{{Other: "the delegate VirtualService " + cmp.Or(delegate.GetNamespace(), service.Namespace) + "/" + delegate.GetName()}}
		}
		matches := stored.GetMatch()
		if len(matches) == 0 {
			matches = []*istioapi.HTTPMatchRequest{{}}
		}
		for _, m := range matches {
			prefix := cmp.Or(m.GetUri().GetPrefix(), m.GetUri().GetExact())
			if m.GetIgnoreUriCase() {
				route.Prefixes = append(route.Prefixes, "")
			} else {
				route.Prefixes = append(route.Prefixes, prefix)
			}
			if m.GetUri().GetRegex() != "" {
				continue
			}
			request := example(m.GetMethod().GetExact(), prefix)
			for name, value := range m.GetHeaders() {
				request.Header.Set(name, cmp.Or(value.GetExact(), value.GetPrefix()))
			}
			rule.Examples = append(rule.Examples, request)
		}
		route.Rules = append(route.Rules, rule)
	}
	return route
}

// Destination reads a host as Istio does: a name without a dot is a Service in the namespace.
func Destination(host string, port uint32, namespace string) Backend {
	backend := Backend{Port: int32(port)}
	switch parts := strings.SplitN(host, ".", 4); {
	case len(parts) == 1:
		backend.Service = client.ObjectKey{Namespace: namespace, Name: parts[0]}
	case len(parts) == 4 && parts[2] == "svc":
		backend.Service, backend.Domain = client.ObjectKey{Namespace: parts[1], Name: parts[0]}, parts[3]
	default:
		backend.Other = "the host " + host
	}
	return backend
}
