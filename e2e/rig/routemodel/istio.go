package routemodel

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

var envoyFormat = regexp.MustCompile(`%[^%]*%?`)

// envoyValue keeps "%%" as "%", and evaluates or rejects any other use of it.
func envoyValue(value string) string {
	return envoyFormat.ReplaceAllStringFunc(value, func(format string) string {
		if format == "%%" {
			return "%"
		}
		return "<evaluated>"
	})
}

// AsIstioReads takes the first match, by plain string, and swaps the matched string for the rewrite.
func AsIstioReads(service *istiov1.VirtualService, in Request) Answer {
	if !matchesHost(service.Spec.Hosts, in.Host) || !slices.Contains(service.Spec.Gateways, in.Gateway) {
		return Answer{}
	}
	taken, found := match.VirtualService(&service.Spec, in.forMatching())
	if !found {
		return Answer{}
	}
	rule := service.Spec.Http[taken.Index]
	if to := rule.Redirect; to != nil {
		return RedirectTo(cmp.Or(int(to.RedirectCode), http.StatusMovedPermanently), to.Scheme, to.Authority, int32(to.GetPort()), cmp.Or(to.Uri, in.Path)+in.Query)
	}
	headers, response := rule.GetHeaders().GetRequest(), rule.GetHeaders().GetResponse()
	return Answer{
		Backends: istioShares(rule.Route), Host: taken.Host, URI: taken.Path + in.Query,
		Header:         changed(in.Header, headers.GetRemove(), headers.GetSet(), headers.GetAdd(), envoyValue),
		ResponseHeader: changed(ServerHeader(), response.GetRemove(), response.GetSet(), response.GetAdd(), envoyValue),
		Timeout:        rule.Timeout.AsDuration(),
	}
}

func istioShares(destinations []*istioapi.HTTPRouteDestination) Shares {
	shares := Shares{}
	for _, to := range destinations {
		name, namespace, _ := strings.Cut(strings.TrimSuffix(to.Destination.Host, ".svc.cluster.local"), ".")
		share := to.Weight
		if len(destinations) == 1 {
			share = 1
		}
		shares[routing.Backend{Namespace: namespace, Name: name, Port: int32(to.Destination.Port.Number)}] += share
	}
	return shares.Reduced()
}
