package routemodel

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"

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
	for _, rule := range service.Spec.Http {
		matched, found := istioMatches(rule.Match[0], in)
		if !found {
			continue
		}
		if to := rule.Redirect; to != nil {
			return RedirectTo(cmp.Or(int(to.RedirectCode), http.StatusMovedPermanently), to.Scheme, int32(to.GetPort()), to.Uri+in.Query)
		}
		path := cmp.Or(rule.GetRewrite().GetUri(), matched) + in.Path[len(matched):]
		if how := rule.GetRewrite().GetUriRegexRewrite(); how != nil {
			path = compile(how.Match).ReplaceAllLiteralString(in.Path, how.Rewrite)
		}
		headers := rule.GetHeaders().GetRequest()
		return Answer{
			Backends: istioShares(rule.Route), Host: cmp.Or(rule.GetRewrite().GetAuthority(), in.Host), URI: path + in.Query,
			Header:  changed(in.Header, headers.GetRemove(), headers.GetSet(), headers.GetAdd(), envoyValue),
			Timeout: rule.Timeout.AsDuration(),
		}
	}
	return Answer{}
}

func istioMatches(match *istioapi.HTTPMatchRequest, in Request) (matched string, found bool) {
	for name, value := range match.Headers {
		if in.Header.Get(name) != value.GetExact() {
			return "", false
		}
	}
	switch how := match.Uri.MatchType.(type) {
	case *istioapi.StringMatch_Prefix:
		return how.Prefix, strings.HasPrefix(in.Path, how.Prefix)
	case *istioapi.StringMatch_Regex:
		return in.Path, matchesWhole(how.Regex, in.Path)
	}
	return in.Path, in.Path == match.Uri.GetExact()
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
