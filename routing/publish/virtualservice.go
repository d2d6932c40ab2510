package publish

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/siblings"
)

func virtualServices(settings routing.Settings, gateways *gatewayReader) routeKind[*istiov1.VirtualService] {
	forBuilding := settings
	if len(settings.IstioGateways) == 0 {
		// The back end is off. A VirtualService that has to stay is still built, and then given its own gateways.
		forBuilding.IstioGateways = []string{"mesh"}
	}
	kind := routeKind[*istiov1.VirtualService]{
		kind:  "VirtualService",
		on:    settings.UseIstio,
		empty: &istiov1.VirtualService{},
		build: func(_ context.Context, namespace string, route routing.Route) (*istiov1.VirtualService, error) {
			return routing.BuildVirtualService(namespace, route, forBuilding)
		},
		checkWithSiblings: func(route routing.Route, earlier []routing.Route) error {
			return siblings.CheckIstioOrder(route, earlier, settings)
		},
		copy:                 routing.CopyVirtualServiceFields,
		rules:                virtualServiceRules,
		hosts:                func(service *istiov1.VirtualService) []string { return service.Spec.GetHosts() },
		leadsOnlyTo:          virtualServiceLeadsOnlyTo,
		copyGateways:         func(from, to *istiov1.VirtualService) { to.Spec.Gateways = slices.Clone(from.Spec.GetGateways()) },
		unsupported:          virtualServiceRestrictions,
		verdict:              gateways.virtualServiceVerdict,
		withoutAuthorization: virtualServiceWithoutAuthorization,
		forced:               settings.RemoveVirtualServices,
	}
	if settings.UseGatewayAPI {
		kind.gap = gateways.gap
	}
	return kind
}

func virtualServiceLeadsOnlyTo(service *istiov1.VirtualService, namespace string) (only bool) {
	for _, rule := range service.Spec.GetHttp() {
		for _, route := range rule.GetRoute() {
			_, domain, _ := strings.Cut(route.GetDestination().GetHost()+".", ".")
			if only = strings.HasPrefix(domain, namespace+".svc."); !only {
				return false
			}
		}
	}
	return only
}

func virtualServiceRules(service *istiov1.VirtualService) (rules []routing.Rule) {
	for _, rule := range service.Spec.GetHttp() {
		var prefixes []string
		for _, match := range rule.GetMatch() {
			prefixes = append(prefixes, cmp.Or(match.GetUri().GetPrefix(), match.GetUri().GetExact()))
		}
		if len(prefixes) == 0 {
			prefixes = []string{"/"}
		}
		for _, prefix := range prefixes {
			for _, route := range rule.GetRoute() {
				host := route.GetDestination().GetHost()
				if parts := strings.Split(host, "."); len(parts) > 2 && parts[2] == "svc" {
					host = parts[0]
				}
				rules = append(rules, routing.Rule{Prefix: prefix, Service: host, Headers: routing.Headers{Remove: rule.GetHeaders().GetRequest().GetRemove()}})
			}
		}
	}
	return rules
}

func virtualServiceRestrictions(service *istiov1.VirtualService) []string {
	found := fieldsBesides(&service.Spec, "hosts", "gateways", "http", "exportTo")
	for _, rule := range service.Spec.GetHttp() {
		found = append(found, fieldsBesides(rule, "name", "match", "route", "redirect", "rewrite", "timeout", "retries", "headers")...)
		found = append(found, fieldsBesides(rule.GetHeaders(), "request", "response")...)
		if rule.GetHeaders().GetResponse() != nil {
			found = append(found, responseChange)
		}
		for _, route := range rule.GetRoute() {
			found = append(found, fieldsBesides(route, "destination", "weight")...)
		}
		if len(rule.GetMatch())+len(rule.GetRoute()) == 0 {
			found = append(found, closedPath)
		}
		for _, match := range rule.GetMatch() {
			if len(fieldsBesides(match, "name", "uri")) > 0 || match.GetUri().GetRegex() != "" {
				found = append(found, narrowMatch)
			}
			if len(rule.GetRoute()) == 0 && !isBarePath(match.GetUri().GetExact(), virtualServiceRules(service)) {
				found = append(found, closedPath)
			}
		}
	}
	return found
}

func fieldsBesides(message proto.Message, harmless ...string) (found []string) {
	message.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if !slices.Contains(harmless, field.JSONName()) {
			found = append(found, "the field "+field.JSONName())
		}
		return true
	})
	return found
}
