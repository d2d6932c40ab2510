package routing

import (
	"cmp"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	serviceKind = "Service"
	meshGateway = "mesh"
)

// objectMeta takes the owner's namespace, and the one that the settings have for this kind of object.
func (r Route) objectMeta(namespace, central string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: r.Name, Namespace: cmp.Or(r.Namespace, central, namespace)}
	if namespace != "" && meta.Namespace != namespace {
		meta.Name = namespace + "." + r.Name // a namespace's name has no dot, so no two owners meet
	}
	if len(r.Labels)+len(r.Annotations) > 0 {
		CopyMetadata(&metav1.ObjectMeta{Labels: r.Labels, Annotations: r.Annotations}, &meta)
	}
	return meta
}

func (r Route) ownGateways() []string {
	var gateways []string
	for _, gateway := range r.Gateways {
		gateways = append(gateways, canonicalName(gateway))
	}
	slices.Sort(gateways)
	return slices.Compact(gateways)
}

// canonicalRules gives each rule one spelling, and puts the rules in the order in which they win,
// because a VirtualService takes the first match. The namespace is the owner's.
func (r Route) canonicalRules(namespace string, settings Settings) []Rule {
	rules := make([]Rule, len(r.Rules))
	for i, rule := range r.Rules {
		rules[i] = rule.canonical(cmp.Or(namespace, r.Namespace))
		if !rule.isRedirect() {
			rules[i].Headers = rules[i].Headers.under(settings)
		}
	}
	slices.SortStableFunc(rules, func(a, b Rule) int {
		return cmp.Or(cmp.Compare(b.depth(), a.depth()), cmp.Compare(b.narrowness(), a.narrowness()), cmp.Compare(b.matchedHeaders(), a.matchedHeaders()))
	})
	return rules
}

func (r Rule) depth() int { return strings.Count(strings.TrimSuffix(r.Prefix, "/"), "/") }

func (r Rule) narrowness() int {
	if r.Exact {
		return math.MaxInt
	}
	return len(r.Regex)
}

func (r Rule) matchedHeaders() int {
	return len(r.MatchHeaders) + len(r.MatchHeaderPrefixes) + len(r.MatchHeaderRegexes)
}

// canonical leaves Rewrite empty if it changes nothing, and lists the back ends that get requests in Backends.
func (r Rule) canonical(namespace string) Rule {
	r = r.canonicalMatch()
	if !r.Exact && r.Rewrite != "" {
		r.Rewrite = withSlash(r.Rewrite)
	}
	if r.Rewrite == r.Prefix {
		r.Rewrite = ""
	}
	r.RewriteHost, r.RedirectHost = canonicalName(r.RewriteHost), canonicalName(r.RedirectHost)
	r.Headers, r.ResponseHeaders = r.Headers.canonical(), r.ResponseHeaders.canonical()
	r.Backends = r.canonicalBackends(namespace)
	r.Service, r.Port = "", 0
	return r
}

// canonicalMatch respells only the fields that choose requests.
func (r Rule) canonicalMatch() Rule {
	if !r.Exact {
		r.Prefix = withSlash(r.Prefix)
	}
	r.Regex = strings.TrimPrefix(strings.TrimSpace(r.Regex), "^")
	r.MatchHeaders, r.MatchHeaderPrefixes = canonicalValues(r.MatchHeaders), canonicalValues(r.MatchHeaderPrefixes)
	r.MatchHeaderRegexes = canonicalValues(r.MatchHeaderRegexes)
	return r
}

// canonicalMatches keeps the order of the rules, so that an error can name one by its index.
func (r Route) canonicalMatches() []Rule {
	rules := make([]Rule, len(r.Rules))
	for i, rule := range r.Rules {
		rules[i] = rule.canonicalMatch()
	}
	return rules
}

func (r Rule) canonicalBackends(namespace string) (backends []Backend) {
	given := r.Backends
	if len(given) == 0 && !r.isRedirect() {
		given = []Backend{{Name: r.Service, Port: r.Port}}
	}
	for _, backend := range given {
		// Some gateways send a few requests to a back end of weight 0.
		if backend.Weight > 0 || len(given) == 1 {
			backend.Namespace, backend.Kind = cmp.Or(backend.Namespace, namespace), cmp.Or(backend.Kind, serviceKind)
			backends = append(backends, backend)
		}
	}
	return backends
}

// hasBarePath is true of a plain prefix other than "/".
func (r Rule) hasBarePath() bool { return !r.Exact && r.Regex == "" && r.Prefix != "/" }

func (b Backend) isService() bool { return b.Group == "" && cmp.Or(b.Kind, serviceKind) == serviceKind }

func (h Headers) empty() bool {
	return len(h.Set)+len(h.Add)+len(h.Remove) == 0
}

func (h Headers) canonical() Headers {
	out := Headers{Set: canonicalValues(h.Set), Add: canonicalValues(h.Add)}
	for _, name := range h.Remove {
		out.Remove = append(out.Remove, canonicalName(name))
	}
	slices.Sort(out.Remove)
	out.Remove = slices.Compact(out.Remove)
	return out
}

func canonicalValues(values map[string]string) map[string]string {
	if len(values) == 0 {
		return nil
	}
	out := make(map[string]string, len(values))
	for name, value := range values {
		out[canonicalName(name)] = strings.TrimSpace(value)
	}
	return out
}

// canonicalName is the one spelling of a header or host name.
func canonicalName(name string) string {
	return strings.ToLower(strings.TrimSpace(name))
}

func withSlash(path string) string {
	if strings.HasSuffix(path, "/") {
		return path
	}
	return path + "/"
}

func withoutSlash(path string) string {
	return cmp.Or(strings.TrimSuffix(path, "/"), "/")
}

func sortedKeys(values map[string]string) []string {
	keys := make([]string, 0, len(values))
	for key := range values {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}
