package publish

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
)

type virtualService struct{ *istiov1.VirtualService }

func (v virtualService) hosts() []string { return v.Spec.GetHosts() }

func (v virtualService) copyTo(target client.Object) bool {
	return routing.CopyVirtualServiceFields(v.VirtualService, target.(*istiov1.VirtualService)) //nolint:forcetypeassert // a back end has one kind
}

func (v virtualService) copyGatewaysTo(target client.Object) {
	target.(*istiov1.VirtualService).Spec.Gateways = slices.Clone(v.Spec.GetGateways()) //nolint:forcetypeassert // a back end has one kind
}

func (v virtualService) rules() (rules []routing.Rule, namespaces []string) {
	for _, rule := range v.Spec.GetHttp() {
		var prefixes []string
		for _, match := range rule.GetMatch() {
			prefixes = append(prefixes, cmp.Or(match.GetUri().GetPrefix(), match.GetUri().GetExact()))
		}
		if len(prefixes) == 0 {
			prefixes = []string{"/"}
		}
		for _, route := range rule.GetRoute() {
			service, namespace := route.GetDestination().GetHost(), ""
			if parts := strings.Split(service, "."); len(parts) > 2 && parts[2] == "svc" {
				service, namespace = parts[0], parts[1]
			}
			namespaces = append(namespaces, namespace)
			port := int32(route.GetDestination().GetPort().GetNumber()) //nolint:gosec // Istio's schema limits it
			for _, prefix := range prefixes {
				rules = append(rules, routing.Rule{Prefix: prefix, Service: service, Port: port, Headers: routing.Headers{Remove: rule.GetHeaders().GetRequest().GetRemove()}})
			}
		}
	}
	return rules, namespaces
}

func (v virtualService) restrictions() []string {
	found := fieldsBesides(&v.Spec, "hosts", "gateways", "http", "exportTo")
	for _, rule := range v.Spec.GetHttp() {
		if rule.GetRedirect() != nil && childset.IsMarked(v) {
			continue // a publisher wrote it, for a state that may have ended since the backup
		}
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
			if len(rule.GetRoute()) == 0 && !isBarePath(match.GetUri().GetExact(), v) {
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

func (v virtualService) removeAuthorization() (changed bool) {
	for _, rule := range v.Spec.GetHttp() {
		request := rule.GetHeaders().GetRequest()
		if len(rule.GetRoute()) == 0 || !forwards(routing.Headers{Set: request.GetSet(), Remove: request.GetRemove()}, authorizationHeader) {
			continue
		}
		if rule.Headers == nil {
			rule.Headers = &istioapi.Headers{}
		}
		rule.Headers.Request = &istioapi.Headers_HeaderOperations{
			Set: request.GetSet(), Add: request.GetAdd(), Remove: append(request.GetRemove(), authorizationHeader),
		}
		changed = true
	}
	return changed
}
