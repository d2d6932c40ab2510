package ambient

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const profiles = 400

var (
	callers = []string{"", ingress, culler, "cluster.local/ns/kubeflow/sa/ml-pipeline-ui", "cluster.local/ns/team/sa/editor",
		"cluster.local/ns/rival/sa/editor", "cluster.local/ns/istio-system/sa/other"}
	users = []string{"", "owner@example.com", "ann@example.com", "bob@example.com", "eve@example.org"}
	paths = []string{"/notebook/team/lab/", "/notebook/team/lab/api/kernels", "/metrics"}
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomRule(random *rand.Rand) string {
	principals := func() string {
		return `{source: {principals: ["` + pick(random, append([]string{"*", "cluster.local/ns/rival/*"}, callers[1:]...)...) + `"]}}`
	}
	parts := []string{
		pick(random, "", "from: ["+principals()+"]", "from: ["+principals()+", "+principals()+"]", "from: ["+principals()+", {source: {notNamespaces: [team]}}]",
			"from: [{source: {namespaces: [team]}}]", "from: [{source: {namespaces: [rival]}}]", `from: [{source: {principals: ["*"], notNamespaces: [rival]}}]`),
		pick(random, "", "", "to: [{operation: {methods: [GET]}}]", `to: [{operation: {notPaths: ["*/kernels"]}}]`,
			`to: [{operation: {ports: ["80"]}}]`, `to: [{operation: {ports: ["8888"]}}]`, `to: [{operation: {notPorts: ["8888"]}}]`),
		pick(random, "", `when: [{key: "request.headers[kubeflow-userid]", `+pick(random, "values", "notValues")+`: ["`+pick(random, "bob@example.com", "*@example.org")+`"]}]`,
			`when: [{key: destination.port, notValues: ["8888"]}]`, "when: [{key: source.namespace, values: ["+pick(random, "team", "rival")+"]}]"),
	}
	return "{" + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ") + "}"
}

func randomPolicy(random *rand.Rand, name string) string {
	return Policy(pick(random, "team", "team", "team", "istio-system", "rival"), name,
		pick(random, grantAnnotations, grantAnnotations, grantAnnotations, "", `annotations: {user: a, role: b, istio.io/dry-run: "true"}`),
		pick(random, "", "", "", "", "", "", "action: ALLOW, ", "action: AUDIT, ", "action: DENY, ", "action: CUSTOM, provider: {name: x}, ")+
			pick(random, "", "", "", "", "selector: {matchLabels: {tier: gpu}}, ", "selector: {matchLabels: {app: other}}, ", "targetRefs: [{kind: Service, name: other}], ")+
			"rules: ["+randomRule(random)+", "+randomRule(random)+"]")
}

// profile is one namespace before and after its move to ambient mode.
type profile struct {
	texts         []string
	via           waypoint
	pod           *corev1.Pod
	contributors  []string
	plan          plan
	before, after mesh
}

func randomProfile(t *testing.T, random *rand.Rand) profile {
	p := profile{via: teamWaypoint(pick(random, "istio-system/waypoint", "mesh/waypoint", "./waypoint")), pod: Pod("team", "lab")}
	p.texts = []string{teamOwner, Policy("istio-system", "global-deny-all", "", ""), DefaultDeny(p.via.namespace)}
	for _, user := range []string{"ann", "bob"}[:random.IntN(3)] {
		p.texts, p.contributors = append(p.texts, Contributor("team", user)), append(p.contributors, user+"@example.com")
	}
	for i := range random.IntN(4) {
		p.texts = append(p.texts, randomPolicy(random, fmt.Sprint("p", i)))
	}
	policies := parse(t, p.texts...)
	p.plan = planAmbient(Service("team", "lab"), []corev1.Pod{*p.pod}, p.via, policies, nil)
	p.plan.atWaypoint.SetNamespace("team")
	p.plan.atPods.SetNamespace("team")
	p.before = meshOf(t, policies...)
	p.after = slices.Concat(p.before, meshOf(t, policy{p.plan.atWaypoint}, policy{p.plan.atPods}))
	return p
}

// reaches follows a request through the waypoint, which sees the Service's port and calls the pod as itself.
func (p profile) reaches(service string, r request) bool {
	r.port = "80"
	return p.after.waypointAllows(p.via.namespace, service, r) && p.after.ztunnelAllows(p.pod.Labels, request{principal: p.via.principal, port: "8888"})
}

func everyRequest(yield func(request) bool) {
	for _, caller := range callers {
		for _, user := range users {
			for _, path := range paths {
				if !yield(request{caller, user, "GET", path, "8888"}) || !yield(request{caller, user, "POST", path, "8888"}) {
					return
				}
			}
		}
	}
}

func TestGeneratedPoliciesAdmitNothingThatASidecarDeniesAndStillAdmitTheProfile(t *testing.T) {
	var refused, denied int
	for seed := range uint64(profiles) {
		p := randomProfile(t, rand.New(rand.NewPCG(seed, 0)))
		fail := func(what string, r request) {
			t.Fatalf("seed %d: %+v %s, with waypoint %s and\n%s", seed, r, what, p.via, strings.Join(p.texts[1:], "\n"))
		}
		for r := range everyRequest {
			if p.before.sidecarAllows(p.pod.Labels, r) {
				continue
			}
			denied++
			switch {
			case p.reaches("lab", r):
				fail("passes the waypoint", r)
			case p.reaches("another-service-for-the-pod", r):
				fail("passes through another Service", r)
			case p.after.ztunnelAllows(p.pod.Labels, r) && !p.before.ztunnelAllows(p.pod.Labels, r):
				fail("reaches the pod directly", r)
			}
		}

		restricted := slices.ContainsFunc(p.before.ofPod(p.pod.Labels), func(m meshPolicy) bool { return m.Action.String() == "DENY" || m.Action.String() == "CUSTOM" })
		if restricted != (p.plan.refusal != nil) {
			fail(fmt.Sprint("is refused for ", p.plan.refusal), request{})
		}
		if restricted {
			refused++
			continue
		}
		welcome := []request{{principal: culler, method: "GET", path: paths[1]}, {principal: "cluster.local/ns/team/sa/editor", method: "POST", path: paths[0]}}
		for _, user := range append(p.contributors, "owner@example.com") {
			welcome = append(welcome, request{principal: ingress, user: user, method: "POST", path: paths[0]})
		}
		for _, r := range welcome {
			if !p.reaches("lab", r) {
				fail("is locked out", r)
			}
		}
	}
	t.Logf("%d profiles, %d of them refused; %d denied requests", profiles, refused, denied)
	if refused == 0 || refused > profiles/2 || denied < profiles*50 {
		t.Error("the profiles are too alike to show anything")
	}
}
