package plugin_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// This pod only has the settings of oauth2-proxy.
const login = `
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: TEAM, name: login}, data: {main.cfg: 'cookie_domains = [".site.example"]'}}
---
apiVersion: v1
kind: Pod
metadata: {namespace: TEAM, name: app, labels: {app: app}}
spec:
  containers: [{name: oauth2-proxy, image: ` + harness.EchoImage + `, args: [--config=/etc/login/main.cfg], ports: [{containerPort: 8080}], volumeMounts: [{name: a, mountPath: /etc/login}]}]
  volumes: [{name: a, configMap: {name: login}}]`

// removeRoutes is needed since other tests' routes answer on every host.
func removeRoutes(t *testing.T) {
	for _, kind := range []schema.GroupVersionKind{{Group: "kubeflow.org", Version: "v1", Kind: "NotebookList"}, {Group: gatewayv1.GroupName, Version: "v1", Kind: "HTTPRouteList"}} {
		all := &unstructured.UnstructuredList{}
		all.SetGroupVersionKind(kind)
		harness.Must(t, harness.Cluster.Client.List(context.Background(), all))
		for i := range all.Items {
			harness.Must(t, client.IgnoreNotFound(harness.Cluster.Client.Delete(context.Background(), &all.Items[i])))
		}
	}
}

func TestAHostForEachProfile(test *testing.T) {
	const onSite = onGateway + ", hostnames: [kubeflow.site.example]"
	removeRoutes(test)
	test.Cleanup(func() { removeRoutes(test) })
	t, platform := newTeam(test), newTeam(test)
	controller := harness.Start(t, "notebook-controller", harness.Ambient,
		"PROFILE_HOST={namespace}.nb.site.example", "ROUTE_HOSTS=kubeflow.site.example", "STOPPED_PAGE=/jupyter/{namespace}/{name}")
	platform.create(login, appService, route("login", "/oauth2", toApp, onSite), route("web-app", "/jupyter", toApp, onSite))
	t.create(notebook(harness.EchoImage, ""))
	link, own := "http://kubeflow.site.example"+labPath, http.Header{"Host": {t.fill("TEAM.nb.site.example")}}
	isHealthy := func() {
		t.Helper()
		for _, target := range []string{lab, link, labPath, strings.TrimSuffix(link, "/")} {
			t.awaitTrace(target, func(chain harness.Chain) bool {
				text := fmt.Sprint(chain.Chain)
				return chain.Code == 0 && strings.Contains(text, t.fill("redirects to TEAM.nb.site.example")) && strings.Contains(text, "origins ok") && strings.Contains(text, "lab-0 is ready")
			})
		}
	}
	fails := func(cause, text string) {
		t.Helper()
		t.hasCause(lab, cause, text)
		if found, _ := t.overview(); !slices.ContainsFunc(found.Findings, func(link harness.Link) bool { return link.Step+" "+link.Reason == cause }) {
			t.Errorf("want %s, got the overview %+v", cause, found)
		}
	}
	isHealthy()
	harness.Fetch(t, t.fill(labPath), own, http.StatusOK)
	if found, _ := t.overview(); slices.ContainsFunc(found.Findings, func(link harness.Link) bool { return link.Step != "controller" }) {
		t.Errorf("the overview is %+v", found)
	}

	// A web app answers on every host.
	harness.Fetch(t, "/volumes", own, http.StatusNotFound)
	open := platform.decode(route("volumes", "/volumes", toApp, onGateway))
	harness.Create(t, open)
	fails("origins HostNotIsolated", platform.name+"/volumes")
	harness.Fetch(t, "/volumes", own, http.StatusOK)
	harness.Delete(t, open)

	// The tenant serves a model, first outside the cookie's domain.
	t.create(appPod, appService, route("outside", "/", toApp, onGateway+", hostnames: [TEAM.models.example]"))
	t.isHealthy("httproute/outside")
	isHealthy()
	model := t.decode(route("inside", "/", toApp, onGateway+", hostnames: [TEAM.models.site.example]"))
	harness.Create(t, model)
	fails("origins CookieReachesTenants", "TEAM.models.site.example")
	harness.Edit(t, platform.name, "login", func(stored *corev1.ConfigMap) { stored.Data = nil })
	t.awaitTrace(lab, func(chain harness.Chain) bool {
		return chain.Code == 3 && strings.Contains(fmt.Sprint(chain.Chain), "--cookie-domain")
	})
	t.awaitTrace(lab, func(chain harness.Chain) bool { return chain.Cause.Reason == "CookieReachesTenants" }, "--cookie-domain= .Site.example")
	harness.Delete(t, model)
	harness.Edit(t, platform.name, "login", func(stored *corev1.ConfigMap) { stored.Data = map[string]string{"main.cfg": ""} })
	fails("origins CookieMissesHost", "*.nb.site.example")
	harness.Edit(t, platform.name, "login", func(stored *corev1.ConfigMap) { stored.Data["main.cfg"] = `cookie_domains = "site.example"` })

	// The server is stopped, and started again.
	t.follow(t.fill("kubectl annotate notebook lab -n TEAM kubeflow-resource-stopped=now"))
	stopped := t.awaitTrace(link, func(chain harness.Chain) bool {
		return chain.Cause.Reason == "Stopped" && strings.Contains(fmt.Sprint(chain.Notes), t.fill("is sent to kubeflow.site.example/jupyter/TEAM/lab"))
	})
	var routes gatewayv1.HTTPRouteList
	harness.Must(t, harness.Cluster.Client.List(t.Context(), &routes, client.InNamespace(t.name)))
	serving := routes.Items[slices.IndexFunc(routes.Items, func(route gatewayv1.HTTPRoute) bool { return route.Annotations["routing.kubeflow.org/stopped"] != "" })]
	t.follow(stopped.Cause.Fix)
	isHealthy()

	// A running controller would repair the rest.
	harness.Must(t, controller.Stop())
	harness.Edit(t, t.name, serving.Name, func(route *gatewayv1.HTTPRoute) { route.Spec = serving.Spec })
	t.hasCause(lab, "route NotReconciled", "still sends browsers")
	harness.Edit(t, t.name, serving.Name, func(route *gatewayv1.HTTPRoute) {
		route.Spec.Rules = slices.DeleteFunc(route.Spec.Rules, func(rule gatewayv1.HTTPRouteRule) bool { return len(rule.Matches[0].Headers) > 0 })
	})
	fails("origins OriginNotChecked", serving.Name)
	harness.Delete(t, harness.Await[gatewayv1.HTTPRoute](t, t.name, serving.Name+".redirect"))
	t.hasCause(link, "gateway NoMatchingHost", "not on kubeflow.site.example")
	fails("gateway NoMatchingHost", "not on kubeflow.site.example")
}

func TestOverviewFindsAServerThatStaysOnTheSharedHost(test *testing.T) {
	removeRoutes(test)
	test.Cleanup(func() { removeRoutes(test) })
	waiting, orphaned, moved := newTeam(test), newTeam(test), newTeam(test)
	before := harness.Start(test, "notebook-controller", harness.Ambient, "ROUTE_HOSTS=kubeflow.site.example")
	for _, t := range []team{waiting, orphaned} {
		t.create(notebook(harness.EchoImage, ""))
		t.isHealthy(lab)
	}
	orphaned.follow(orphaned.fill("kubectl delete notebook lab -n TEAM --cascade=orphan"))
	harness.Must(test, before.Stop())
	harness.Start(test, "notebook-controller", harness.Ambient, "ROUTE_HOSTS=kubeflow.site.example", "PROFILE_HOST={namespace}.nb.site.example")
	moved.create(notebook(harness.EchoImage, ""))
	moved.awaitTrace(lab, func(chain harness.Chain) bool { return chain.Code == 0 })

	for t, want := range map[team]bool{waiting: true, orphaned: true, moved: false} {
		if found, _ := t.overview(); strings.Contains(fmt.Sprint(found.Findings), "OnSharedHost") != want {
			t.Errorf("the overview of %s is %+v", t.name, found)
		}
	}
}
