package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/oauth2proxy"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// checkOrigins asks whether a profile's own host keeps its pages from acting as their visitors.
func (w *walk) checkOrigins(ctx context.Context) {
	host := w.chosen.route.ProfileHost()
	if host == "" || len(w.chosen.action().Backends) == 0 {
		return
	}
	w.step(stepOrigins, func(r *Report) string {
		// A tenant's open page also gets what answers there once the profile has no route.
		_, domain, _ := strings.Cut(host, ".")
		for _, tried := range []string{"*." + domain, host} {
			r.include(w.once(fmt.Sprint("neighbours", w.gateway.name, tried, w.chosen.Ports), func(r *Report) { w.checkNeighbours(ctx, r, tried) }))
		}
		checkOriginRule(r, w.chosen, w.request, cmp.Or(w.scheme, "https")+"://"+host)
		r.include(w.once("cookie"+domain, func(r *Report) { w.checkCookie(ctx, r, "*."+domain) }))
		return "Only pages of " + host + " may call the server, and nothing else answers there"
	})
}

func checkOriginRule(r *Report, c candidate, request match.Request, origin string) {
	forwards := func(headers ...string) bool {
		rule, matches := c.route.Match(request.With(headers...))
		return matches && len(c.route.Rules[rule.Index].Backends) > 0
	}
	switch {
	case !forwards("Origin", origin, "Sec-Fetch-Site", "same-origin", "Sec-Fetch-Dest", "empty") || !forwards("Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "document"):
		r.broken(stepOrigins, "OwnOriginRefused", 0, remedy(routes.NotReconciled), "%s refuses the server's own pages, or a link from the dashboard", c.route)
	case forwards("Origin", strings.Replace(origin, "://", "://other-", 1)) || forwards("Origin", "null") || forwards("Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script"):
		r.broken(stepOrigins, "OriginNotChecked", 0, "Use a gateway that matches headers by regular expressions; see K8S_GATEWAY_FEATURES.",
			"%s forwards requests from the pages of other hosts", c.route)
	}
}

func (w *walk) checkNeighbours(ctx context.Context, r *Report, host string) {
	var serving []*candidate
	var narrowest int
	for _, table := range w.tablesBeside(ctx, w.gateway) {
		for _, pattern := range table.hostsFor(host) {
			for _, c := range table.byHost[pattern] {
				if w.chosen.sharesPort(c) {
					serving, narrowest = append(serving, c), max(narrowest, c.specificity())
				}
			}
		}
	}
	var names []string
	for _, c := range serving {
		isHidden := w.gateway.isIstio && c.specificity() < narrowest
		if !isHidden && c.route.ProfileHost() != host && c.route.Forwards() {
			names = append(names, c.route.String())
		}
	}
	if len(names) > 0 {
		r.broken(stepOrigins, "HostNotIsolated", 0, "Give those routes only the dashboard's host. Ours come from ROUTE_HOSTS.",
			"A tenant's page on %s can call what else answers there: %s", host, shortList(names))
	}
}

// checkCookie takes the pattern of the profiles' hosts, or "" if there are none.
func (t *tracer) checkCookie(ctx context.Context, r *Report, profiles string) {
	const fix = "Set oauth2-proxy's cookie_domains to a domain that has only the dashboard's host and the profiles'."
	site := append(slices.Clone(t.siteHosts(ctx)), "")[0]
	domains, err := t.cookieDomains(ctx, site)
	if err != nil && profiles != "" {
		// No cookie has a wider domain than this.
		labels := strings.Split(profiles, ".")
		widest := strings.Join(labels[max(0, len(labels)-2):], ".")
		if hosts := t.tenantsHosts(ctx, r, widest); len(hosts) > 0 {
			r.unknown(stepOrigins, "The login cookie may reach %s. Give its domain as --cookie-domain, since %v", shortList(hosts), err)
		}
		return
	}
	for _, domain := range domains {
		if hosts := t.tenantsHosts(ctx, r, domain); len(hosts) > 0 {
			r.broken(stepOrigins, "CookieReachesTenants", 0, fix, "The login cookie's domain %s covers hosts that tenants serve: %s", domain, shortList(hosts))
		}
	}
	// The login ends on the dashboard's host, where oauth2-proxy picks the longest domain that fits, or else the shortest.
	var picked string
	for _, picked = range slices.SortedFunc(slices.Values(domains), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if strings.HasSuffix(site, picked) {
			break
		}
	}
	if profiles != "" && (!oauth2proxy.Covers(picked, profiles) || !oauth2proxy.Covers(picked, cmp.Or(site, picked))) {
		r.broken(stepOrigins, "CookieMissesHost", 0, fix, "The login cookie's domain is %q, so a login at %s does not count on %s", picked, site, profiles)
	}
}

// cookieDomains asks the server at which the login ends.
func (t *tracer) cookieDomains(ctx context.Context, site string) ([]string, error) {
	if len(t.CookieDomains) > 0 {
		return t.CookieDomains, nil
	}
	login, found := t.closestRoute(ctx, match.Request{Host: site, Path: "/oauth2/callback"})
	if !found || login.rule.CatchAll || len(login.action().Backends) == 0 {
		return nil, errors.New("no route leads to oauth2-proxy")
	}
	service := &corev1.Service{}
	key := login.action().Backends[0].Service
	if key.Name == "" || t.cluster.Get(ctx, key, service) != nil {
		return nil, fmt.Errorf("the back end of %s could not be read", login.route)
	}
	pods, err := t.pods(ctx, key.Namespace, service.Spec.Selector)
	if len(pods) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("there is no pod behind %s", login.route))
	}
	return oauth2proxy.CookieDomains(server{pods: pods}.pod(), t.cluster.ConfigMaps(ctx, key.Namespace))
}

// tenantsHosts returns those in the domain that lead to a profile. It leaves out the dashboard's, and those of Kubeflow's servers.
func (t *tracer) tenantsHosts(ctx context.Context, r *Report, domain string) (found []string) {
	add := func(object fmt.Stringer, hosts []string, namespaces ...string) {
		for _, host := range hosts {
			if domain != "" && oauth2proxy.Covers(domain, host) && !slices.Contains(t.siteHosts(ctx), host) &&
				slices.ContainsFunc(namespaces, func(name string) bool { return name != "" && t.tenantsMayWrite(ctx, name) }) {
				found = append(found, fmt.Sprintf("%s (%s)", host, object))
			}
		}
	}
	for _, c := range t.candidates(ctx, t.all, match.Request{}) {
		for _, rule := range c.route.Rules {
			for _, backend := range rule.Backends {
				if !c.route.IsServers() {
					add(c.route, c.Hosts, c.route.GetNamespace(), backend.Service.Namespace)
				}
			}
		}
	}
	ingresses, err := t.ingresses(ctx)
	r.unread(stepOrigins, err)
	for _, ingress := range ingresses {
		add(ingress, ingress.hosts, ingress.Namespace)
	}
	return found
}
