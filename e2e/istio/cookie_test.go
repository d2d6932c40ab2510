//go:build istio

package istio_test

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
)

const (
	loginCookie  = "oauth2_proxy_kubeflow"
	otherCookies = "_xsrf=2|a|b; user-id=c"
	allCookies   = "_xsrf=2|a|b; " + loginCookie + "=c2Vzc2lvbg==|1|x; user-id=c"
)

// ingressFilters returns the filters of each chain of Kubeflow's ingress.
func ingressFilters(mesh *xds.Mesh) ([][]xds.Filter, error) {
	ingress, err := mesh.Pod("istio-system", "istio", stockIngress)
	if err != nil {
		return nil, err
	}
	chains, err := mesh.IngressFilters(ingress)
	if err != nil {
		return nil, err
	}
	return chains, harness.Expect(len(chains) > 0, "the ingress has no filter chain")
}

// filterCookies runs the filters' scripts in LuaJIT, and returns the Cookie headers that remain.
func filterCookies(t *testing.T, filters []xds.Filter, uri string, headers ...string) []string {
	t.Helper()
	for _, filter := range filters {
		if filter.Script != "" {
			args := append([]string{"testdata/envoy.lua", filter.Script, uri}, headers...)
			headers = nil
			for line := range strings.Lines(harness.Output(t, exec.CommandContext(t.Context(), "luajit", args...))) {
				headers = append(headers, strings.TrimSuffix(line, "\n"))
			}
		}
	}
	return headers
}

// onlyPlatformGetsLogin passes if the cookie is gone wherever the request reaches the profile. With exactly, it must
// also be there wherever it does not.
func onlyPlatformGetsLogin(t *testing.T, p profile, uri string, exactly bool) check {
	return func(mesh *xds.Mesh) error {
		chains, err := ingressFilters(mesh)
		if err != nil {
			return err
		}
		ingress, err := mesh.Pod("istio-system", "istio", stockIngress)
		if err != nil {
			return err
		}
		request := requestFor(siteURL, p.owner())
		request.URI, request.Header["Cookie"] = uri, filterCookies(t, chains[0], uri, allCookies)
		answer, err := mesh.Ingress(ingress, request)
		if err != nil {
			return err
		}
		got := answer.Header.Get("Cookie")
		if strings.HasPrefix(answer.Pod, string(p)+"/") {
			return harness.Expect(got == otherCookies, "at %s, %s gets the cookies %q", uri, answer.Pod, got)
		}
		return harness.Expect(!exactly || answer.Status == http.StatusOK && got == allCookies, "%s gets %+v", uri, answer)
	}
}

func addViewer(t *testing.T, p profile, name, basePrefix string) {
	create(t, `{apiVersion: kubeflow.org/v1alpha1, kind: PVCViewer, metadata: {namespace: %s, name: %s}, spec: {pvc: data, rwoScheduling: false,
		networking: {targetPort: 8080, basePrefix: %q}, podSpec: {containers: [{name: a, image: a}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}}`,
		p, name, basePrefix)
}

// spellings leaves it to the ingress's routes which of them lead to the server.
func spellings(path string) []string {
	bare := strings.TrimSuffix(path, "/")
	return []string{
		path, path + "?a=/jupyter/", path + "%2F..", path + "metrics", bare, bare + "?a", bare + ";a/", bare + "%2F",
		"/" + path, strings.ToUpper(path), fmt.Sprintf("/%%%x%s", path[1], path[2:]), "/?" + path,
	}
}

func TestTheLoginCookieReachesNoServerAndEveryOtherRoute(t *testing.T) {
	for _, mode := range []struct {
		overlay, platform string
		labels            map[string]string
	}{{"sidecar", "", withSidecars}, {"ambient", "ambient-platform", inAmbient}} {
		t.Run(mode.overlay, func(t *testing.T) {
			install(t, mode.overlay, mode.platform)
			p := newProfile(t, mode.labels, "notebook.yaml", "servers.yaml")
			addViewer(t, p, "other", "/PVCViewer/")
			var checks []check
			for _, s := range append([]server{{path: "/pvcviewer/NAME/other/", service: "pvcviewer-other"}}, allKinds...) {
				eventually(t, browser(p.owner(), siteURL+p.pathOf(s)).reaches(p.pod(t, s)))
				for _, uri := range spellings(p.pathOf(s)) {
					checks = append(checks, onlyPlatformGetsLogin(t, p, uri, false))
				}
			}
			for _, uri := range []string{
				"/", "/dex/auth", "/oauth2/callback?state=a:/notebook/b/c/", "/jupyter/notebook/details/a/b", "/tensorboards/", "/volumes/",
				"/workspaces/", "/workspaces/connect/", "/workspace/", "/notebooks/", "/pvcviewersx/",
			} {
				checks = append(checks, onlyPlatformGetsLogin(t, p, uri, true))
			}
			eventually(t, checks...)
		})
	}
}

func TestTheLoginCookieIsRemovedUnderASitesOwnViewerPrefixes(t *testing.T) {
	s := newSite(t, true)
	s.shell(`printf %s "$BLOCK" | sed 's|PREFIXES=.*|&, /My.files/ ,//|' >> site/kustomization.yaml`,
		"BLOCK="+harness.CodeBlock(t, "reference/tenants.md", "# In site/kustomization.yaml"))
	s.use("sidecar")
	p := newProfile(t, withSidecars, "servers.yaml")
	addViewer(t, p, "other", "/my.FILES")
	own := server{path: "/My.files/NAME/other/", service: "pvcviewer-other"}
	eventually(t, browser(p.owner(), siteURL+p.pathOf(own)).reaches(p.pod(t, own)), onlyPlatformGetsLogin(t, p, p.pathOf(own), true),
		onlyPlatformGetsLogin(t, p, "/My-files/a/b/", true), onlyPlatformGetsLogin(t, p, "/oauth2/callback", true))
}

// addLogin has the ingress ask an external authorizer, as it asks oauth2-proxy, and serve HTTPS too.
func addLogin(t *testing.T) {
	const provider = "\nextensionProviders: [{name: login, envoyExtAuthzHttp: {service: dashboard.kubeflow.svc.cluster.local, port: 80, includeRequestHeadersInCheck: [cookie]}}]\n"
	harness.Edit(t, "istio-system", "istio", func(settings *corev1.ConfigMap) { settings.Data["mesh"] += provider })
	t.Cleanup(func() {
		settings := &corev1.ConfigMap{}
		harness.Must(t, harness.Cluster.Client.Get(context.Background(), client.ObjectKey{Namespace: "istio-system", Name: "istio"}, settings))
		settings.Data["mesh"] = strings.TrimSuffix(settings.Data["mesh"], provider)
		harness.Must(t, harness.Cluster.Client.Update(context.Background(), settings))
	})
	for _, object := range harness.Manifests(t, `
{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {namespace: istio-system, name: login},
  spec: {selector: {matchLabels: {istio: ingressgateway}}, action: CUSTOM, provider: {name: login}, rules: [{}]}}
---
{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {namespace: kubeflow, name: secure}, spec: {selector: {istio: ingressgateway},
  servers: [{port: {number: 443, name: https, protocol: HTTPS}, hosts: [secure.example], tls: {mode: SIMPLE, credentialName: secure}}]}}`) {
		harness.Create(t, object)
		t.Cleanup(func() { harness.Must(t, harness.Cluster.Client.Delete(context.Background(), object)) })
	}
}

func TestTheCookieFiltersFollowTheLoginAndRemoveOnlyItsCookies(t *testing.T) {
	newSite(t, true).shell("kubectl apply -k site")
	addLogin(t)
	var chains [][]xds.Filter
	eventually(t, func(mesh *xds.Mesh) (err error) {
		if chains, err = ingressFilters(mesh); err != nil {
			return err
		}
		for _, filters := range chains {
			login := slices.IndexFunc(filters, func(f xds.Filter) bool { return f.Name == "envoy.filters.http.ext_authz" })
			first := slices.IndexFunc(filters, func(f xds.Filter) bool { return f.Script != "" })
			// Only the router follows them, so nothing can change the path that they saw.
			if login < 0 || first < login || first != len(filters)-1-len(deployments) || slices.ContainsFunc(filters[first:len(filters)-1], func(f xds.Filter) bool { return f.Script == "" }) {
				return fmt.Errorf("the filters are %.40q", filters)
			}
		}
		return harness.Expect(len(chains) == 2, "there are %d chains, not one each for HTTP and HTTPS", len(chains))
	})

	for given, want := range map[string]string{
		"":                                      "",
		"LOGIN=a":                               "",
		"LOGIN=a; b=c":                          "b=c",
		" b=c;LOGIN =a;; LOGIN=d; ":             "b=c",
		"LOGIN_0=a; b=c; LOGIN_1=a; LOGIN_12=a": "b=c",
		"LOGIN_csrf=a; b=c; LOGIN_x-_Yz012_csrf=a; LOGIN_csrf_x=": "b=c",
		"b=c\nLOGIN=a; d=e":                          "b=c; d=e",
		`b="c, d=%1"; e=LOGIN; nameless; LOGIN=a`:    `b="c, d=%1"; e=LOGIN; nameless`,
		"LOGIN2=a; xLOGIN=b; LOGIN_theme=c; LOGIN=d": "LOGIN2=a; xLOGIN=b; LOGIN_theme=c",
	} {
		headers := func(text string) []string {
			return strings.FieldsFunc(strings.ReplaceAll(text, "LOGIN", loginCookie), func(r rune) bool { return r == '\n' })
		}
		if got := filterCookies(t, chains[0], "/notebook/team/lab/", headers(given)...); !slices.Equal(got, headers(want)) {
			t.Errorf("of %q, %q remains, not %q", given, got, want)
		}
	}
}
