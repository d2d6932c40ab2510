package guard

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/testbed"
)

var (
	shared    = teamWaypoint("istio-system/waypoint")
	teamOwner = fmt.Sprintf(OwnerPolicy, "team")
	labProbe  = Probe{Service: "lab", Port: 80, Principal: "cluster.local/ns/kubeflow/sa/prober", Path: "/lab/api/status"}
)

func planLab(t *testing.T, policies []string, probes ...Probe) plan {
	return planAmbient(Service("team", "lab"), []corev1.Pod{*Pod("team", "lab")}, shared, parse(t, policies...), probes)
}

func TestPoliciesMatchTheGoldenFileWhateverTheOrderOfTheGrants(t *testing.T) {
	golden, err := os.ReadFile("testdata/policies.golden.yaml")
	testbed.Must(t, err)
	want := parse(t, strings.Split(string(golden), "---\n")...)
	duplicate := Policy("team", "again", grantAnnotations, "rules: ["+userRule("guest")+"]")
	policies := []string{teamOwner, Contributor("team", "guest"), duplicate, DefaultDeny("istio-system")}
	elsewhere := labProbe
	elsewhere.Service = "other"
	for range 2 {
		got := planLab(t, policies, labProbe, elsewhere)
		if diff := cmp.Diff([]any{want[0].Object, want[1].Object}, []any{got.atWaypoint.Object, got.atPods.Object}); diff != "" || got.refusal != nil {
			t.Errorf("refusal %v, and (-want +got):\n%s", got.refusal, diff)
		}
		slices.Reverse(policies)
	}
}

func TestOnlyTheRulesOfGrantsThatNameTheirCallersAreCopied(t *testing.T) {
	const named = "from: [{source: {principals: [a]}}]"
	grant := func(spec string) string { return Policy("team", "p", grantAnnotations, spec) }
	rule := func(text string) string { return grant("rules: [{" + text + "}]") }
	annotated := func(metadata string) string { return Policy("team", "p", metadata, "rules: [{"+named+"}]") }
	copied := map[string]string{
		"with a field that we do not know": rule(named + ", fromTheFuture: {x: 1}"),
		"for the namespace itself":         rule("from: [{source: {namespaces: [team]}}]"),
		"aimed at a Gateway":               grant(onWaypoint + ", rules: [{" + named + "}]"),
		"whose dry run is off":             annotated(`annotations: {user: a, role: b, istio.io/dry-run: "false"}`),
		"for both ports":                   rule(named + `, to: [{operation: {ports: ["80", "8888"]}}]`),
	}
	left := map[string]string{
		"empty":                       rule(""),
		"with one anonymous source":   rule("from: [{source: {principals: [a]}}, {source: {ipBlocks: [10.0.0.0/8]}}]"),
		"with an empty from":          rule("from: []"),
		"for other namespaces too":    rule("when: [{key: source.namespace, values: [team, other]}]"),
		"for all but the namespace":   rule("when: [{key: source.namespace, notValues: [team]}]"),
		"except the pod's port":       rule(named + `, to: [{operation: {notPorts: ["8888"]}}]`),
		"only for the Service's port": rule(named + `, when: [{key: destination.port, values: ["80"]}]`),
		"with a selector":             grant("selector: {matchLabels: {app: lab}}, rules: [{" + named + "}]"),
		"aimed at a Service":          grant("targetRef: {kind: Service, name: other}, rules: [{" + named + "}]"),
		"that only audits":            grant("action: AUDIT, rules: [{" + named + "}]"),
		"without a role":              annotated("annotations: {user: a}"),
		"in a dry run":                annotated(`annotations: {user: a, role: b, istio.io/dry-run: "true"}`),
		"being deleted":               annotated(grantAnnotations + `, deletionTimestamp: "2026-01-01T00:00:00Z"`),
		"of the waypoint's namespace": Contributor("istio-system", "guest"),
	}
	for name, text := range copied {
		source := parse(t, text)
		if diff := cmp.Diff(source[0].rules(), grantedRules(Service("team", "lab"), source)); diff != "" {
			t.Errorf("a rule %s must be copied whole:\n%s", name, diff)
		}
	}
	for name, text := range left {
		if got := grantedRules(Service("team", "lab"), parse(t, text)); len(got) > 0 {
			t.Errorf("a rule %s was copied: %v", name, got)
		}
	}
}

func TestWhatCountsAsADefaultDeny(t *testing.T) {
	const onClass = "targetRefs: [{group: gateway.networking.k8s.io, kind: GatewayClass, name: istio-waypoint}]"
	for _, c := range []struct {
		name, waypoint string
		policies       []string
		counts         bool
	}{
		{"one on the Gateway", "mesh/waypoint", []string{DefaultDeny("mesh")}, true},
		{"one in the profile", "./waypoint", []string{DefaultDeny("team")}, true},
		{"one on the class", "mesh/waypoint", []string{Policy("istio-system", "p", "", onClass)}, true},
		{"one beside a narrow grant", "mesh/waypoint", []string{DefaultDeny("mesh"), Policy("mesh", "p", "", onWaypoint+", rules: ["+userRule("admin")+"]")}, true},
		{"one beside the profile's own grant", "./waypoint", []string{DefaultDeny("team"), strings.Replace(teamOwner, "spec:", "spec:\n  "+onWaypoint, 1)}, true},
		{"one on the class outside the root namespace", "mesh/waypoint", []string{Policy("mesh", "p", "", onClass)}, false},
		{"one in another namespace", "mesh/waypoint", []string{DefaultDeny("team")}, false},
		{"one on another Gateway", "mesh/other", []string{DefaultDeny("mesh")}, false},
		{"global-deny-all", "istio-system/waypoint", []string{Policy("istio-system", "global-deny-all", "", "")}, false},
		{"a DENY without rules", "mesh/waypoint", []string{Policy("mesh", "p", "", "action: DENY, "+onWaypoint)}, false},
		{"a dry run", "mesh/waypoint", []string{Policy("mesh", "p", `annotations: {istio.io/dry-run: "true"}`, onWaypoint)}, false},
		{"one beside an allow-all", "mesh/waypoint", []string{DefaultDeny("mesh"), Policy("mesh", "p", "", onWaypoint+", rules: [{}]")}, false},
	} {
		if why := teamWaypoint(c.waypoint).checkDefaultDeny("team", parse(t, c.policies...)); (why == nil) != c.counts {
			t.Errorf("%s: got %v", c.name, why)
		}
	}
}

func TestARestrictionThatTheWaypointWouldSkipEmptiesItsPolicy(t *testing.T) {
	for text, empties := range map[string]bool{
		Policy("team", "p", "", "action: DENY, rules: [{}]"):                                              true,
		Policy("istio-system", "p", "", "action: CUSTOM, provider: {name: x}"):                            true,
		Policy("team", "p", "", "action: DENY, selector: {matchLabels: {tier: gpu}}"):                     true,
		Policy("team", "p", "", "action: DENY, selector: {matchLabels: {app: other}}"):                    false,
		Policy("istio-system", "p", "", "action: CUSTOM, selector: {matchLabels: {app: ingressgateway}}"): false,
		Policy("team", "p", "", "action: DENY, targetRefs: [{kind: Service, name: lab}]"):                 false,
		Policy("team", "p", `annotations: {istio.io/dry-run: "true"}`, "action: DENY"):                    false,
		Policy("team", "p", "", "action: AUDIT"):                                                          false,
		Policy("mesh", "p", "", "action: DENY"):                                                           false,
	} {
		got := planLab(t, []string{teamOwner, DefaultDeny("istio-system"), text}, labProbe)
		if (got.refusal != nil) != empties || (policy{got.atWaypoint}.rules() == nil) != empties {
			t.Errorf("%s gives %v and %v", text, got.refusal, got.atWaypoint)
		}
	}
}

func TestAProbeMustBeExactAndOpensNoNamespaceWithoutGrants(t *testing.T) {
	for field, change := range map[string]func(*Probe){
		"principal is \"\"":  func(p *Probe) { p.Principal = "" },
		"without wildcards":  func(p *Probe) { p.Principal = "cluster.local/ns/kubeflow/sa/*" },
		"path is \"/lab/*\"": func(p *Probe) { p.Path = "/lab/*" },
		"path is \"\"":       func(p *Probe) { p.Path = "" },
		"port is 0":          func(p *Probe) { p.Port = 0 },
	} {
		probe := labProbe
		change(&probe)
		if got := planLab(t, []string{teamOwner, DefaultDeny("istio-system")}, probe); got.refusal == nil || !strings.Contains(got.refusal.message, field) {
			t.Errorf("%+v gives %v", probe, got.refusal)
		}
	}
	if got := planLab(t, []string{DefaultDeny("istio-system")}, labProbe); (policy{got.atWaypoint}).rules() != nil {
		t.Errorf("without grants the policy is %v", got.atWaypoint)
	}
}

func TestANamedPortStaysShutUntilAPodGivesItANumber(t *testing.T) {
	service, pod := Service("team", "lab"), Pod("team", "lab")
	service.Spec.Ports[0].TargetPort = intstr.FromString("web")
	testbed.Must(t, testbed.Equal("rules", policy{podsPolicy(service, []corev1.Pod{*pod}, shared)}.rules(), []any{}))
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{Name: "debug", ContainerPort: 5678}, {Name: "web", ContainerPort: 8080}}
	testbed.Must(t, testbed.Equal("ports", targetPorts(service, []corev1.Pod{*pod}), []int{8080}))
}

func TestTheWaypointsIdentityFollowsTheSettings(t *testing.T) {
	settings := routing.Settings{Waypoint: "./gate", WaypointServiceAccount: "proxy", TrustDomain: "example.org"}
	testbed.Must(t, testbed.Equal("principal", waypointFor("team", settings).principal, "example.org/ns/team/sa/proxy"))
}
