//go:build istio

package xds

import (
	"regexp"
	"slices"
	"strings"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	rbacv3 "github.com/envoyproxy/go-control-plane/envoy/config/rbac/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	filterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/rbac/v3"
	managerv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
)

// authorized applies each RBAC filter of a chain.
func (w *walk) authorized(chain *listenerv3.FilterChain, manager *managerv3.HttpConnectionManager, in call) bool {
	if named(chain.Filters, "envoy.filters.network.rbac") != nil || named(manager.HttpFilters, "envoy.filters.http.ext_authz") != nil {
		giveUp("chain %s authorizes outside an HTTP RBAC filter", chain.Name)
	}
	asked := attributes{w.request, in}
	for _, filter := range manager.HttpFilters {
		config := &filterv3.RBAC{}
		if !filter.GetTypedConfig().MessageIs(config) {
			continue
		}
		must(filter.GetTypedConfig().UnmarshalTo(config))
		understands(config, "rules", "shadow_rules", "shadow_rules_stat_prefix")
		if config.Rules == nil || config.Rules.Action == rbacv3.RBAC_LOG {
			continue
		}
		var matched bool
		for _, policy := range config.Rules.Policies {
			matched = matched || slices.ContainsFunc(policy.Permissions, asked.permission) && slices.ContainsFunc(policy.Principals, asked.principal)
		}
		if matched != (config.Rules.Action == rbacv3.RBAC_ALLOW) {
			return false
		}
	}
	return true
}

type attributes struct {
	request Request
	call    call
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func (a attributes) permission(p *rbacv3.Permission) bool {
	switch rule := p.Rule.(type) {
	case *rbacv3.Permission_Any:
		return true
	case *rbacv3.Permission_AndRules:
		return all(rule.AndRules.Rules, a.permission)
	case *rbacv3.Permission_OrRules:
		return slices.ContainsFunc(rule.OrRules.Rules, a.permission)
	case *rbacv3.Permission_NotRule:
		return !a.permission(rule.NotRule)
	case *rbacv3.Permission_Header:
		return a.header(rule.Header)
	case *rbacv3.Permission_UrlPath:
		path, _, _ := strings.Cut(a.request.URI, "?")
		return matchString(rule.UrlPath.GetPath(), path)
	case *rbacv3.Permission_DestinationPort:
		return int(rule.DestinationPort) == a.call.port
	}
	giveUp("cannot follow the permission {%v}", p)
	return false
}

func (a attributes) principal(p *rbacv3.Principal) bool {
	isCaller := func(matcher *matcherv3.StringMatcher) bool {
		return a.call.identity != "" && matchString(matcher, "spiffe://"+a.call.identity)
	}
	switch id := p.Identifier.(type) {
	case *rbacv3.Principal_Any:
		return true
	case *rbacv3.Principal_AndIds:
		return all(id.AndIds.Ids, a.principal)
	case *rbacv3.Principal_OrIds:
		return slices.ContainsFunc(id.OrIds.Ids, a.principal)
	case *rbacv3.Principal_NotId:
		return !a.principal(id.NotId)
	case *rbacv3.Principal_Header:
		return a.header(id.Header)
	case *rbacv3.Principal_Authenticated_:
		return isCaller(id.Authenticated.PrincipalName)
	case *rbacv3.Principal_FilterState:
		if id.FilterState.Key == "io.istio.peer_principal" {
			return isCaller(id.FilterState.GetStringMatch())
		}
	}
	giveUp("cannot follow the principal {%v}", p)
	return false
}

func (a attributes) header(matcher *routev3.HeaderMatcher) bool {
	understands(matcher, "name", "string_match")
	if matcher.Name == ":method" {
		return matchString(matcher.GetStringMatch(), a.request.Method)
	}
	if strings.HasPrefix(matcher.Name, ":") {
		giveUp("cannot follow the header %s", matcher.Name)
	}
	values := a.request.Header.Values(matcher.Name)
	return len(values) > 0 && matchString(matcher.GetStringMatch(), strings.Join(values, ","))
}

func matchString(matcher *matcherv3.StringMatcher, text string) bool {
	understands(matcher, "exact", "prefix", "suffix", "safe_regex")
	switch how := matcher.GetMatchPattern().(type) {
	case *matcherv3.StringMatcher_Prefix:
		return strings.HasPrefix(text, how.Prefix)
	case *matcherv3.StringMatcher_Suffix:
		return strings.HasSuffix(text, how.Suffix)
	case *matcherv3.StringMatcher_SafeRegex:
		matches, err := regexp.MatchString("^(?:"+how.SafeRegex.Regex+")$", text)
		must(err)
		return matches
	}
	return text == matcher.GetExact()
}
