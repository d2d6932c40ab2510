//go:build istio

package xds

import (
	"errors"
	"fmt"

	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	managerv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	corev1 "k8s.io/api/core/v1"
)

// Filter is an HTTP filter. Only a Lua filter has a Script.
type Filter struct{ Name, Script string }

// IngressFilters returns the filters of each of a gateway's HTTP filter chains, in the order in which they see a request.
// It fails unless every listener passes the validation rules of Envoy's API.
func (m *Mesh) IngressFilters(gateway *corev1.Pod) (chains [][]Filter, err error) {
	_, err = m.follow(Request{}, func(*walk) {
		for _, listener := range m.envoyOf(gateway, "router").listeners {
			must(validate(listener.ProtoReflect()))
			for _, chain := range listener.FilterChains {
				if !isHTTP(chain) {
					continue
				}
				manager := &managerv3.HttpConnectionManager{}
				must(named(chain.Filters, httpManager).GetTypedConfig().UnmarshalTo(manager))
				chains = append(chains, filtersOf(manager))
			}
		}
	})
	return chains, err
}

func filtersOf(manager *managerv3.HttpConnectionManager) (filters []Filter) {
	for _, filter := range manager.HttpFilters {
		lua := &luav3.Lua{}
		if filter.GetTypedConfig().MessageIs(lua) {
			must(filter.GetTypedConfig().UnmarshalTo(lua))
			understands(filter, "name", "typed_config")
			understands(lua, "default_source_code")
		}
		filters = append(filters, Filter{filter.Name, lua.GetDefaultSourceCode().GetInlineString()})
	}
	return filters
}

// validate also checks each packed message of a type that this program knows, which ValidateAll does not open.
func validate(root protoreflect.Message) error {
	var errs []error
	err := protorange.Range(root, func(at protopath.Values) error {
		last := at.Index(-1)
		if kind := last.Step.Kind(); kind != protopath.RootStep && kind != protopath.AnyExpandStep {
			return nil
		}
		if message, ok := last.Value.Message().Interface().(interface{ ValidateAll() error }); ok {
			errs = append(errs, message.ValidateAll())
		}
		return nil
	})
	if err = errors.Join(append(errs, err)...); err != nil {
		return fmt.Errorf("the listener is invalid: %w", err)
	}
	return nil
}
