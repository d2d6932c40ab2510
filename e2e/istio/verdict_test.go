//go:build istio

package istio_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
)

// standInForZtunnel is the evidence that the plugin wants of ambient mode on a node.
func standInForZtunnel(t *testing.T) {
	newPlanter(t, "").add("Pod istio-system/ztunnel", "metadata: {labels: {app: ztunnel}}, spec: {containers: [{name: a, image: a}]}")
	harness.ReadyPod(t, "istio-system", "app", "ztunnel")
}

// works holds if istiod's configuration takes the owner to the Notebook's port, and keeps a stranger from it.
func (p profile) works(mesh *xds.Mesh) error {
	address, pod := siteURL+p.pathOf(notebook), string(p)+"/lab-0"
	keptOut := func(answer xds.Answer) bool { return answer.Pod != pod }
	posting := visit{"a stranger's POST", func(mesh *xds.Mesh) (xds.Answer, error) {
		ingress, err := mesh.Pod("istio-system", "istio", stockIngress)
		if err != nil {
			return xds.Answer{}, err
		}
		request := requestFor(address+"api/kernels", "stranger@example.com")
		request.Method = http.MethodPost
		return mesh.Ingress(ingress, request)
	}}
	return cmp.Or(
		browser(p.owner(), address).gets("reach the server", func(answer xds.Answer) bool { return answer.Pod == pod && answer.Port == 8888 })(mesh),
		browser("stranger@example.com", address).gets("be kept out", keptOut)(mesh), posting.gets("be kept out", keptOut)(mesh))
}

// fails holds if istiod's configuration can be followed, and does not work.
func (p profile) fails(mesh *xds.Mesh) error {
	if _, err := browser(p.owner(), siteURL+p.pathOf(notebook)).follow(mesh); err != nil {
		return err
	}
	return harness.Expect(p.works(mesh) != nil, "the fault does not show in istiod's configuration")
}

func (p *planter) trace() harness.Chain {
	return harness.Trace(p, siteURL+p.team.pathOf(notebook), "--for-user", p.team.owner())
}

// awaitSaying waits for a link with the step and reason, or with "" for the exit code 0.
func (p *planter) awaitSaying(want string) {
	p.Helper()
	harness.Eventually(p, func() error {
		chain := p.trace()
		says := slices.ContainsFunc(chain.Chain, func(link harness.Link) bool { return link.Step+" "+link.Reason == want })
		return harness.Expect(want == "" && chain.Code == 0 || says && chain.Code != 0, "want %q, got %+v", want, chain)
	})
}

// stockSite has a profile of each sort. As in Kubeflow, its sidecars take no HBONE.
func stockSite(t *testing.T) (s *site, old, moved profile) {
	s = newSite(t, false)
	s.extra = harness.LeaderElection(t)
	s.shell("kubectl apply -k kubeflow-routing/config/components/shared-waypoint")
	s.use("waypoint")
	standInForZtunnel(t)
	old, moved = newProfile(t, withSidecars, "notebook.yaml"), newProfile(t, inAmbient, "notebook.yaml")
	old.awaitReadyRoute(t)
	moved.awaitReadyRoute(t)
	eventually(t, old.works, moved.works)
	return s, old, moved
}

func TestTraceGivesNoAllClearForAFault(t *testing.T) {
	s, old, moved := stockSite(t)
	// They would repair some of the faults.
	for _, controller := range s.running {
		harness.Must(t, controller.Stop())
	}
	faultsOf := map[profile][]fault{old: slices.Concat(faultsOfAnyProfile, faultsWithSidecars), moved: slices.Concat(faultsOfAnyProfile, faultsInAmbient)}
	try := func(t *testing.T, name string, team profile, check func(*planter)) {
		t.Run(name, func(t *testing.T) { check(newPlanter(t, team)) })
		eventually(t, team.works)
	}

	for sort, team := range map[string]profile{"with sidecars": old, "in ambient mode": moved} {
		try(t, "a healthy server "+sort, team, func(p *planter) {
			harmless(p)
			p.awaitSaying("")
			eventually(p.T, team.works)
			p.addLogin()
			p.awaitSaying("")
		})
	}
	for team, faults := range map[profile][]fault{old: faultsOf[old], moved: faultsInAmbient} {
		for _, f := range faults {
			try(t, f.name, team, func(p *planter) {
				f.plant(p)
				eventually(p.T, team.fails)
				p.awaitSaying(f.says)
			})
		}
	}
	for _, f := range faultsBeyondIstiod {
		try(t, f.name, old, func(p *planter) {
			f.plant(p)
			p.awaitSaying(f.says)
		})
	}

	// One fault may hide or undo another, so here istiod alone says what to expect.
	const seeds = 20
	var failures int
	for seed := range seeds {
		random, team := rand.New(rand.NewPCG(uint64(seed), 24)), []profile{old, moved}[seed%2]
		try(t, fmt.Sprint("seed ", seed), team, func(p *planter) {
			for _, f := range drawFaults(random, faultsOf[team]) {
				p.Log(f.name)
				f.plant(p)
			}
			p.awaitIstiod(seed)
			eventually(p.T, func(mesh *xds.Mesh) error {
				if team.fails(mesh) == nil {
					failures++
					if chain := p.trace(); chain.Code == 0 {
						p.Errorf("%v, but the plugin says %+v", team.works(mesh), chain)
					}
				}
				return nil
			})
		})
	}
	if failures < seeds*3/4 {
		t.Errorf("only %d of %d seeds broke the request", failures, seeds)
	}
}

// drawFaults returns two or three. One that removes an object comes last, since another may change that object.
func drawFaults(random *rand.Rand, from []fault) []fault {
	var first, last []fault
	for _, i := range random.Perm(len(from))[:2+random.IntN(2)] {
		if strings.HasSuffix(from[i].name, " is gone") {
			last = append(last, from[i])
		} else {
			first = append(first, from[i])
		}
	}
	return append(first, last...)
}

// awaitIstiod returns once a sidecar has a policy that was written after the faults, and that matches nobody.
func (p *planter) awaitIstiod(seed int) {
	marker := fmt.Sprintf("cluster.local/ns/marker/sa/seed%dx", seed)
	p.add("AuthorizationPolicy istio-system/marker", "spec: {rules: [{from: [{source: {principals: ["+marker+"]}}]}]}")
	dashboard := harness.ReadyPod(p, "kubeflow", "app", "dashboard")
	eventually(p.T, func(mesh *xds.Mesh) error { return mesh.Mentions(marker, dashboard) })
}

func TestOverviewIsAHealthCheck(t *testing.T) {
	s, team, _ := stockSite(t)
	newPlanter(t, team).patch("Namespace /TEAM", "metadata: {labels: {app.kubernetes.io/part-of: kubeflow-profile}}")
	finds := func(t *testing.T, want string, code int, flags ...string) {
		t.Helper()
		harness.Eventually(t, func() error {
			var found struct{ Findings []harness.Link }
			got := harness.PluginJSON(t, &found, append([]string{"overview"}, flags...)...)
			says := slices.ContainsFunc(found.Findings, func(link harness.Link) bool { return link.Step+" "+link.Reason == want })
			return harness.Expect(got == code && (says || code == 0), "want %q and code %d, got %+v and code %d", want, code, found, got)
		})
	}
	// Other tests leave routes behind.
	own := []string{"--namespace", string(team), "--host", "kubeflow.example"}
	finds(t, "", 0, own...)
	for _, f := range []fault{
		{"no ingress pod", "gateway GatewayNotRunning", patching(theGateway, "spec: {selector: {istio: absent}}")},
		{"a dead login", "login LoginDown", withLogin(patching("Pod istio-system/oauth2-proxy", "metadata: {labels: {app: other}}"))},
		{"a dead webhook", "webhook WebhookDown", adding("ValidatingWebhookConfiguration /fault-", `webhooks: [{name: dead.example.test, sideEffects: None, admissionReviewVersions: [v1],
  clientConfig: {service: {namespace: TEAM, name: absent}}, rules: [{apiGroups: [kubeflow.org], apiVersions: ["*"], operations: [CREATE], resources: [pvcviewers]}]}]`)},
		{"no dashboard", "service ServiceNotFound", removing("Service kubeflow/dashboard")},
		{"a shadowed route", "competing Shadowed", rival("*", "exportTo: [istio-system], http: [{match: [{uri: {prefix: /notebook/}}], "+toDashboard+"}]")},
		{"a server that is open", "policies OpenToStrangers", policy("TEAM", "rules: [{}]")},
		{"a route that names the host", "competing HostTaken", rival("kubeflow.example", "http: [{match: [{uri: {prefix: /x/}}], "+toDashboard+"}]")},
		{"a tenant's Ingress", "competing TenantIngress", adding("Ingress TEAM/fault-", strings.Replace(anIngress, "kubeflow.example", "other.example", 1))},
	} {
		t.Run(f.name, func(t *testing.T) {
			f.plant(newPlanter(t, team))
			finds(t, f.says, 1, own...)
			finds(t, f.says, 1, own[2:]...)
		})
	}
	t.Run("a named host that may be the dashboard's", func(t *testing.T) {
		rival("model.example", "http: [{"+toDashboard+"}]")(newPlanter(t, team))
		finds(t, "competing CannotKnow", 3, own[:2]...)
		finds(t, "", 0, own...)
	})
	t.Run("a webhook at a URL", func(t *testing.T) {
		newPlanter(t, team).add("ValidatingWebhookConfiguration /fault-", `webhooks: [{name: far.example.test, sideEffects: None, admissionReviewVersions: [v1],
  clientConfig: {url: "https://127.0.0.1:1/"}, rules: [{apiGroups: [kubeflow.org], apiVersions: ["*"], operations: [CREATE], resources: [pvcviewers]}]}]`)
		finds(t, "webhook CannotKnow", 3, own...)
	})
	harness.Must(t, s.running["notebook-controller"].Stop())
	finds(t, "controller ControllerNotRunning", 1, own...)
	t.Run("a server's host hides the dashboard", func(t *testing.T) {
		p := newPlanter(t, team)
		p.patch(labRoute, "spec: {hosts: [kubeflow.example]}")
		eventually(t, browser(team.owner(), siteURL+"/").gets("be unknown", func(answer xds.Answer) bool { return answer.Status == http.StatusNotFound }))
		finds(t, "competing HostTaken", 1, own[:2]...)
	})
}

func TestTraceOnAProfilesHost(t *testing.T) {
	s := newSite(t, false)
	s.extra = []string{"PROFILE_HOST={namespace}.nb.kubeflow.example", "ROUTE_SHARED_HOSTS=kubeflow.example"}
	s.use("sidecar")
	team := newProfile(t, withSidecars, "notebook.yaml")
	t.Cleanup(func() { s.removeServers(team) })
	p := newPlanter(t, team)
	eventually(t, browser(team.owner(), "http://"+string(team)+".nb.kubeflow.example"+team.pathOf(notebook)).reaches(team.pod(t, notebook)))

	// The dashboard answers on the host of a profile that has no server.
	empty := browser(team.owner(), "http://empty.nb.kubeflow.example/")
	eventually(t, empty.hasNoRoute())
	p.awaitSaying("origins HostNotIsolated")
	p.add("VirtualService kubeflow/profile-hosts", `spec: {gateways: [kubeflow/kubeflow-gateway], hosts: ["*.nb.kubeflow.example"], http: [{directResponse: {status: 404}}]}`)
	eventually(t, empty.findsNothing())
	p.awaitSaying("")

	for _, f := range []fault{
		{"a stranger gets in", "policies OpenToStrangers", policy("TEAM", "rules: [{}]")},
		{"the redirect is hidden", "competing HostTaken", rival("kubeflow.example", "http: [{match: [{uri: {prefix: /x/}}], "+toDashboard+"}]")},
		{"a web app has the profile's host", "origins HostNotIsolated", rival("TEAM.nb.kubeflow.example", "http: [{match: [{uri: {prefix: /x/}}], "+toDashboard+"}]")},
		{"the Gateway names both domains", "origins HostNotIsolated", servers(`{port: {number: 80, name: http, protocol: HTTP}, hosts: [kubeflow.example, "*.nb.kubeflow.example"]}`)},
	} {
		t.Run(f.name, func(t *testing.T) {
			p := newPlanter(t, team)
			f.plant(p)
			p.awaitSaying(f.says)
		})
	}
	p.awaitSaying("")
}
