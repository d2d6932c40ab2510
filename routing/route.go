package routing

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Route says where a workload answers behind the gateway.
type Route struct {
	// Name is the name of the objects built from the route.
	Name string
	// Hosts are the route's own hosts. Empty means the shared ones in [Settings].
	Hosts []string
	// Rules may be in any order: the longest matching prefix wins.
	Rules []Rule
	// Labels and Annotations go on the objects built from the route.
	Labels, Annotations map[string]string
}

// Rule sends the requests under one path to a Service in the route's namespace.
type Rule struct {
	// Prefix matches whole segments: "/a" and "/a/" both take "/a/" and "/a/b", never "/ab". The
	// bare "/a" is redirected to "/a/". Only a route with hosts of its own may take "/".
	Prefix string
	// Service is the name of the Service, and Port the number of one of its ports.
	Service string
	Port    int32
	// Rewrite replaces Prefix before the request is forwarded. Empty keeps the path.
	Rewrite string
	// Headers changes the request's headers.
	Headers Headers
	// Timeout bounds the whole request, in whole milliseconds. Zero means no limit.
	Timeout time.Duration
}

// Headers lists changes to a request's headers. Names ignore case, and values are literal text.
// Host, the headers that frame a body and those that carry the user's identity cannot be changed.
type Headers struct {
	// Set overwrites a header, and Add appends a value to it.
	Set, Add map[string]string
	// Remove deletes a header.
	Remove []string
}

func (r Route) objectMeta(namespace string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: r.Name, Namespace: namespace}
	CopyMetadata(&metav1.ObjectMeta{Labels: r.Labels, Annotations: r.Annotations}, &meta)
	return meta
}

// canonicalRules gives each rule one spelling, and puts a prefix ahead of any that contains it,
// because a VirtualService takes the first match.
func (r Route) canonicalRules() []Rule {
	rules := make([]Rule, len(r.Rules))
	for i, rule := range r.Rules {
		rule.Prefix = withSlash(rule.Prefix)
		rule.Rewrite = rule.effectiveRewrite()
		rule.Headers = rule.Headers.canonical()
		rules[i] = rule
	}
	slices.SortStableFunc(rules, func(a, b Rule) int {
		return cmp.Compare(strings.Count(b.Prefix, "/"), strings.Count(a.Prefix, "/"))
	})
	return rules
}

// effectiveRewrite is the rewrite with its slash, or empty if it leaves the path as it is.
func (r Rule) effectiveRewrite() string {
	if r.Rewrite == "" || withSlash(r.Rewrite) == withSlash(r.Prefix) {
		return ""
	}
	return withSlash(r.Rewrite)
}

func (h Headers) empty() bool {
	return len(h.Set)+len(h.Add)+len(h.Remove) == 0
}

func (h Headers) canonical() Headers {
	canonicalValues := func(values map[string]string) map[string]string {
		if len(values) == 0 {
			return nil
		}
		out := make(map[string]string, len(values))
		for name, value := range values {
			out[canonicalName(name)] = strings.TrimSpace(value)
		}
		return out
	}
	out := Headers{Set: canonicalValues(h.Set), Add: canonicalValues(h.Add)}
	for _, name := range h.Remove {
		out.Remove = append(out.Remove, canonicalName(name))
	}
	slices.Sort(out.Remove)
	out.Remove = slices.Compact(out.Remove)
	return out
}

// canonicalName is the one spelling of a header or host name.
func canonicalName(name string) string {
	return strings.ToLower(strings.TrimSpace(name))
}

func withSlash(path string) string {
	return strings.TrimSuffix(path, "/") + "/"
}

func withoutSlash(path string) string {
	return cmp.Or(strings.TrimSuffix(path, "/"), "/")
}

func sortedKeys(values map[string]string) []string {
	return slices.Sorted(maps.Keys(values))
}
