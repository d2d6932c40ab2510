package authz

import (
	"regexp"
	"slices"
	"strings"

	securityapi "istio.io/api/security/v1beta1"
)

// Request has the attributes that are known, by the keys of a rule's conditions and those below. An
// empty value is known to be absent.
type Request map[string]string

// The attributes that a caller is likely to know.
const (
	Principal      = "source.principal"
	Namespace      = "source.namespace"
	ServiceAccount = "source.serviceAccount"
	Port           = "destination.port"
	Host           = "request.host"
	Path           = "request.path"
	Method         = "request.method"
	// Login is the issuer and subject of the user's token.
	Login = "request.auth.principal"
)

// Present is the value of an attribute that is there, and otherwise unknown.
const Present = "\x00"

// Header returns the attribute of a request header.
func Header(name string) string { return "request.headers[" + strings.ToLower(name) + "]" }

// condition is any field of a rule.
type condition struct {
	attribute         string
	values, notValues []string
}

type evaluation struct {
	request         Request
	ztunnel, allows bool
}

// conditionsOf returns those of each source, those of each operation, and the others.
func conditionsOf(rule *securityapi.Rule) (from, to [][]condition, when []condition) {
	for _, entry := range rule.GetFrom() {
		s := entry.GetSource()
		from = append(from, []condition{
			{Principal, s.GetPrincipals(), s.GetNotPrincipals()}, {Namespace, s.GetNamespaces(), s.GetNotNamespaces()},
			{ServiceAccount, s.GetServiceAccounts(), s.GetNotServiceAccounts()}, {Login, s.GetRequestPrincipals(), s.GetNotRequestPrincipals()},
			{"source.ip", s.GetIpBlocks(), s.GetNotIpBlocks()}, {"remote.ip", s.GetRemoteIpBlocks(), s.GetNotRemoteIpBlocks()},
			{"source.trustDomain", s.GetTrustDomains(), s.GetNotTrustDomains()},
		})
	}
	for _, entry := range rule.GetTo() {
		o := entry.GetOperation()
		to = append(to, []condition{
			{Host, o.GetHosts(), o.GetNotHosts()}, {Port, o.GetPorts(), o.GetNotPorts()},
			{Method, o.GetMethods(), o.GetNotMethods()}, {Path, o.GetPaths(), o.GetNotPaths()},
		})
	}
	for _, c := range rule.GetWhen() {
		if strings.HasPrefix(c.GetKey(), "request.headers[") {
			when = append(when, condition{strings.ToLower(c.GetKey()), c.GetValues(), c.GetNotValues()})
		} else {
			when = append(when, condition{c.GetKey(), c.GetValues(), c.GetNotValues()})
		}
	}
	return from, to, when
}

func (e evaluation) rule(rule *securityapi.Rule) ternary {
	from, to, when := conditionsOf(rule)
	// For ztunnel, istiod drops an ALLOW rule that needs HTTP, and a DENY rule's conditions that do.
	if e.ztunnel && e.allows && slices.ContainsFunc(slices.Concat(slices.Concat(from...), slices.Concat(to...), when), condition.needsHTTP) {
		return no
	}
	return e.oneOf(from).and(e.oneOf(to)).and(allOf(when, func(c condition) ternary { return e.entry([]condition{c}) }))
}

func (e evaluation) oneOf(choices [][]condition) ternary {
	if len(choices) == 0 {
		return yes
	}
	return anyOf(choices, e.entry)
}

// entry is one source, operation or condition. At ztunnel, one that has nothing left never matches.
func (e evaluation) entry(all []condition) ternary {
	if e.ztunnel && !slices.ContainsFunc(all, func(c condition) bool { return c.isSet() && !c.needsHTTP() }) {
		return no
	}
	return allOf(all, e.condition)
}

func (c condition) isSet() bool { return len(c.values)+len(c.notValues) > 0 }

func (c condition) needsHTTP() bool {
	return c.isSet() && (strings.HasPrefix(c.attribute, "request.") || c.attribute == "remote.ip")
}

func (e evaluation) condition(c condition) ternary {
	if e.ztunnel && c.needsHTTP() {
		return yes
	}
	matches := func(pattern string) ternary { return e.matches(c.attribute, pattern) }
	result := anyOf(c.notValues, matches).not()
	if len(c.values) > 0 {
		result = result.and(anyOf(c.values, matches))
	}
	return result
}

func (e evaluation) matches(attribute, pattern string) ternary {
	value, known := e.request[attribute]
	switch {
	case !known || value == Present && pattern != "*":
		return maybe(attribute)
	case attribute == ServiceAccount && !strings.Contains(pattern, "/"):
		return maybe(attribute) // it is relative to the policy's namespace
	case attribute == Host:
		value, pattern = strings.ToLower(value), strings.ToLower(pattern)
	case attribute == Principal && !e.ztunnel && strings.HasPrefix(pattern, "cluster.local/"):
		// For Envoy, istiod reads this name as the mesh's own trust domain.
		domain, _, _ := strings.Cut(value, "/")
		pattern = domain + strings.TrimPrefix(pattern, "cluster.local")
	case attribute == Path && strings.Contains(pattern, "{*"):
		expression := strings.NewReplacer(`\{\*\*\}`, ".*", `\{\*\}`, "[^/]+").Replace(regexp.QuoteMeta(pattern))
		matched, _ := regexp.MatchString("^"+expression+"$", value)
		return ternary{possible: matched}
	}
	suffix, anyStart := strings.CutPrefix(pattern, "*")
	prefix, anyEnd := strings.CutSuffix(pattern, "*")
	return ternary{possible: value != "" && (value == pattern || anyStart && strings.HasSuffix(value, suffix) || anyEnd && strings.HasPrefix(value, prefix))}
}
