//go:build istio

package istio_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	networkingv1 "istio.io/client-go/pkg/apis/networking/v1"
	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
)

// Routes that no controller guards, to a pod with a sidecar, to one behind ztunnel, and to that one through the waypoint.
const unguarded = `
{apiVersion: v1, kind: Service, metadata: {namespace: %[1]s, name: plain}, spec: {selector: {role: plain}, ports: [{name: http, port: 80, targetPort: 8888}]}}
---
apiVersion: v1
kind: Service
metadata:
  namespace: %[1]s
  name: other
  labels: {istio.io/use-waypoint: waypoint, istio.io/use-waypoint-namespace: istio-system, istio.io/ingress-use-waypoint: "true"}
spec: {selector: {role: plain}, ports: [{name: http, port: 80, targetPort: 8888}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {namespace: %[1]s, name: unguarded}
spec:
  gateways: [kubeflow/kubeflow-gateway]
  hosts: ["*"]
  http:
    - {match: [{uri: {prefix: /%[1]s/twin/}}], rewrite: {uri: /}, route: [{destination: {host: twin}}]}
    - {match: [{uri: {prefix: /%[1]s/plain/}}], rewrite: {uri: /}, route: [{destination: {host: plain}}]}
    - {match: [{uri: {prefix: /%[1]s/other/}}], rewrite: {uri: /}, route: [{destination: {host: other}}]}`

var placeOfHop = map[string]string{"ingress": "At the gateway", "waypoint": "At the waypoint", "sidecar": "At the sidecar", "ztunnel": "At ztunnel"}

// agree requires the plugin to find no fault in a request that reaches a pod, and otherwise to blame
// the policies of the proxy that refuses it.
func agree(answer xds.Answer, chain harness.Chain) bool {
	if answer.Status == http.StatusOK {
		return chain.Code == 0
	}
	return answer.Status == http.StatusForbidden && chain.Code == 1 && chain.Cause.Step == "policies" &&
		strings.HasPrefix(chain.Cause.Message, placeOfHop[answer.Hops[len(answer.Hops)-1]])
}

// pluginSays holds once the plugin gives the reason, or none for "", and istiod's configuration agrees.
func pluginSays(t *testing.T, user, address, reason string) check {
	return func(mesh *xds.Mesh) error {
		answer, err := browser(user, address).follow(mesh)
		if err != nil {
			return err
		}
		chain := harness.Trace(t, address, "--for-user", user)
		return harness.Expect(agree(answer, chain) && chain.Cause.Reason == reason, "%s at %s gets %+v, and the plugin should say %q: %+v", user, address, answer, reason, chain)
	}
}

func TestThePluginAgreesWithIstiod(t *testing.T) {
	s := install(t, "waypoint", "shared-waypoint", harness.LeaderElection(t)...)
	standInForZtunnel(t)
	old, moved := newProfile(t, withSidecars, "notebook.yaml", "servers.yaml"), newProfile(t, inAmbient, "notebook.yaml", "servers.yaml")

	t.Run("on who gets into each kind", func(t *testing.T) {
		for _, p := range []profile{old, moved} {
			p.addContributor(t, "colleague")
			for _, kind := range allKinds {
				address := siteURL + p.pathOf(kind)
				eventually(t, browser(p.owner(), address).reaches(p.pod(t, kind)))
				eventually(t, pluginSays(t, p.owner(), address, ""), pluginSays(t, "colleague@example.com", address, ""), pluginSays(t, "stranger@example.com", address, "UserNotAllowed"))
			}
			if chain := harness.Trace(t, "notebook/lab", "--namespace", string(p)); chain.Code != 0 || !strings.Contains(fmt.Sprint(chain.Notes), "colleague@example.com, "+p.owner()) {
				t.Errorf("without a user, the plugin says %+v", chain)
			}
		}
		// A profile opens this path to anyone, so the route does not strip its prefix.
		eventually(t, pluginSays(t, "stranger@example.com", siteURL+"/tensorboard/"+string(old)+"/board/metrics", "UserNotAllowed"),
			pluginSays(t, "stranger@example.com", siteURL+"/tensorboard/"+string(moved)+"/board/metrics", "UserNotAllowed"))
	})

	t.Run("on how far each profile has moved", func(t *testing.T) {
		type progress struct {
			Enrolled                                 bool
			BehindWaypoint, SidecarPods, AmbientPods int
		}
		for p, want := range map[profile]progress{old: {SidecarPods: 4}, moved: {Enrolled: true, BehindWaypoint: 4, AmbientPods: 4}} {
			var got struct {
				Ambient  []progress
				Findings []harness.Link
			}
			if code := harness.PluginJSON(t, &got, "overview", "--namespace", string(p), "--host", "kubeflow.example"); code != 0 || !slices.Equal(got.Ambient, []progress{want}) {
				t.Errorf("want %+v, got %+v and code %d", want, got, code)
			}
		}
	})

	t.Run("on competing VirtualServices", func(t *testing.T) { checkCompetition(t, old) })

	t.Run("on DENY policies", func(t *testing.T) {
		const banned = `action: DENY, rules: [{when: [{key: "request.headers[kubeflow-userid]", values: [colleague@example.com]}]}]`
		create(t, "%s", policyText(string(old), "banned", "", banned)+policyText(string(moved), "banned", "", banned))
		eventually(t, pluginSays(t, "colleague@example.com", siteURL+old.pathOf(notebook), "DeniedByPolicy"), pluginSays(t, old.owner(), siteURL+old.pathOf(notebook), ""))
		// A waypoint would skip it, so the controller removes the route.
		moved.awaitRoute(t, "False", "UnenforcedPolicy")
		eventually(t, browser(moved.owner(), siteURL+moved.pathOf(notebook)).hasNoRoute())
		if chain := harness.Trace(t, siteURL+moved.pathOf(notebook)); chain.Cause.Reason != "UnenforcedPolicy" || !strings.Contains(fmt.Sprint(chain.Notes), "kubeflow/dashboard") {
			t.Errorf("the plugin says %+v", chain)
		}
	})

	t.Run("on random policies", func(t *testing.T) {
		team := newProfile(t, inAmbient)
		create(t, bystanders+"\n---"+unguarded, team, "istio-system")
		route := harness.Await[networkingv1.VirtualService](t, string(team), "unguarded")
		t.Cleanup(func() { harness.Must(t, harness.Cluster.Client.Delete(context.Background(), route)) })
		team.pod(t, notebook)
		// They would only slow the comparison down.
		for _, controller := range s.running {
			harness.Must(t, controller.Stop())
		}
		checkRandomPolicies(t, team)
	})
}

func checkCompetition(t *testing.T, p profile) {
	const rival = `{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {namespace: %s, name: %s}, spec: {gateways: [kubeflow/kubeflow-gateway],
  hosts: [%q], http: [{match: [{uri: {prefix: %s}}], route: [{destination: {host: dashboard.kubeflow.svc.cluster.local, port: {number: 80}}}]}]}}`
	remove := func(name string) {
		harness.Delete(t, harness.Await[networkingv1.VirtualService](t, string(p), name))
	}
	lab, pod := browser(p.owner(), siteURL+p.pathOf(notebook)), p.pod(t, notebook)
	expect := func(reason string, inMesh check) {
		t.Helper()
		eventually(t, inMesh, func(*xds.Mesh) error {
			chain := harness.Trace(t, siteURL+p.pathOf(notebook), "--for-user", p.owner())
			return harness.Expect(chain.Cause.Reason == reason && (reason != "" || chain.Code == 0), "want %q, got %+v", reason, chain)
		})
	}
	// Its name comes first, so it also wins against a route that is made in the same second.
	create(t, rival, p, "a-wide", "*", "/notebook/"+p)
	eventually(t, browser(p.owner(), siteURL+"/notebook/"+string(p)+"/").hasNoRoute())
	expect("", lab.reaches(pod))
	remove("notebook-" + string(p) + "-lab") // the controller makes it again, and it is then the younger
	expect("Shadowed", lab.hasNoRoute())
	remove("a-wide")
	expect("", lab.reaches(pod))

	create(t, rival, p, "named", "kubeflow.example", "/elsewhere/")
	expect("HostTaken", lab.gets("be unknown", func(answer xds.Answer) bool { return answer.Status == http.StatusNotFound }))
	remove("named")
	expect("", lab.reaches(pod))
}

func checkRandomPolicies(t *testing.T, team profile) {
	const seeds, requestsPerTarget = 25, 2
	x := &trial{t: t, team: team, fill: strings.NewReplacer("TEAM", string(team), "RIVAL", "istio-system")}
	ingress := harness.ReadyPod(t, "istio-system", "istio", stockIngress)
	proxies := []*corev1.Pod{ingress, harness.ReadyPod(t, "istio-system", "gateway.networking.k8s.io/gateway-name", "waypoint"),
		harness.ReadyPod(t, string(team), "role", "twin"), harness.ReadyPod(t, string(team), "role", "plain")}
	removePolicies := func() {
		for _, namespace := range []string{string(team), "istio-system"} {
			harness.Must(t, harness.Cluster.Client.DeleteAllOf(context.Background(), &securityv1.AuthorizationPolicy{}, client.InNamespace(namespace), client.HasLabels{"random"}))
		}
	}
	t.Cleanup(removePolicies)
	outcomes := map[string]int{}
	for seed := range seeds {
		removePolicies()
		random, manifests := rand.New(rand.NewPCG(uint64(seed), 1)), ""
		for i := range 2 + random.IntN(4) {
			scope := pick(random, "", "", "selector: {matchLabels: {tier: gpu}}, ", "selector: {matchLabels: {app: other}}, ", "targetRefs: [{kind: Service, name: other}], ", "targetRefs: [{kind: Service, name: other}], ")
			manifests += policyText(pick(random, "TEAM", "TEAM", "TEAM", "istio-system"), fmt.Sprintf("seed%d-%d", seed, i), pick(random, "", "", "", "", `annotations: {istio.io/dry-run: "true"}`),
				pick(random, "", "", "", "action: DENY, ")+scope+"rules: ["+randomRule(random, false)+", "+randomRule(random, false)+"]")
		}
		if seed%4 == 0 { // few of the random rules match someone from outside the mesh
			manifests += policyText("istio-system", "ingress", "", `action: DENY, selector: {matchLabels: {istio: `+stockIngress+`}},
  rules: [{from: [{source: {notPrincipals: ["*"]}}], to: [{operation: {methods: [POST], notPaths: ["*/metrics"]}}]}]`)
		}
		// Each proxy has all the rest once it has a policy that was written last.
		marker := fmt.Sprintf("cluster.local/ns/marker/sa/seed%dx", seed)
		rule := "rules: [{from: [{source: {principals: [" + marker + "]}}]}]"
		x.create(manifests + policyText("istio-system", "last", "", rule) + policyText("TEAM", "last", "", "targetRefs: [{kind: Service, name: other}], "+rule))
		eventually(t, func(mesh *xds.Mesh) error {
			if err := mesh.Mentions(marker, proxies...); err != nil {
				return err
			}
			for _, target := range slices.Repeat([]string{"twin", "plain", "other"}, requestsPerTarget) {
				user, method := x.fill.Replace(pick(random, users[1:]...)), pick(random, "GET", "POST")
				address := siteURL + "/" + string(team) + "/" + target + pick(random, paths...)
				request := requestFor(address, user)
				request.Method = method
				answer, err := mesh.Ingress(ingress, request)
				harness.Must(t, err)
				if seed == 0 && answer.Status == http.StatusServiceUnavailable {
					return fmt.Errorf("istiod has no endpoints for %s yet", target)
				}
				chain := harness.Trace(t, address, "--for-user", user, "--method", method)
				if !agree(answer, chain) {
					t.Fatalf("seed %d: %s %s as %s gets %+v, but the plugin says %+v, under\n%s", seed, method, address, user, answer, chain, manifests)
				}
				outcomes[fmt.Sprint(answer.Status, " ", answer.Hops[len(answer.Hops)-1])]++
			}
			return nil
		})
	}
	t.Log(outcomes)
	for _, outcome := range []string{"200 sidecar", "200 ztunnel", "403 ingress", "403 waypoint", "403 sidecar", "403 ztunnel"} {
		if outcomes[outcome] < 3 {
			t.Errorf("the policies are too alike: %q came up %d times", outcome, outcomes[outcome])
		}
	}
}
