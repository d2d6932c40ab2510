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

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const (
	seedsPerLayout = 50

	ingressIdentity = "cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account"
	cullerIdentity  = "cluster.local/ns/kubeflow/sa/notebook-controller-service-account"
	grant           = "annotations: {user: guest@example.com, role: edit}"

	// The twin has the Notebook's labels that policies select by, and a sidecar. The plain pod has those
	// labels, and none of our policies. The second Service is a tenant's own way to the Notebook's pod.
	bystanders = `
apiVersion: v1
kind: Pod
metadata: {namespace: %[1]s, name: twin, labels: {role: twin, tier: gpu, sidecar.istio.io/inject: "true"}}
spec: {containers: [{name: a, image: a, ports: [{containerPort: 8888}]}]}
---
{apiVersion: v1, kind: Service, metadata: {namespace: %[1]s, name: twin}, spec: {selector: {role: twin}, ports: [{name: http, port: 80, targetPort: 8888}]}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: %[1]s, name: plain, labels: {role: plain, tier: gpu}}, spec: {containers: [{name: a, image: a, ports: [{containerPort: 8888}]}]}}
---
apiVersion: v1
kind: Service
metadata: {namespace: %[1]s, name: second, labels: {istio.io/use-waypoint: waypoint, istio.io/use-waypoint-namespace: %[2]s}}
spec: {selector: {statefulset: lab}, ports: [{name: http, port: 80, targetPort: 8888}]}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {namespace: %[1]s, name: lab, labels: {tier: gpu}}
spec: {template: {spec: {containers: [{name: lab, image: example.test/server:1}]}}}`
)

// TEAM and RIVAL stand for the namespaces.
var (
	callers = []string{"", ingressIdentity, cullerIdentity, "cluster.local/ns/kubeflow/sa/ml-pipeline-ui", "cluster.local/ns/TEAM/sa/editor",
		"cluster.local/ns/RIVAL/sa/editor", "cluster.local/ns/istio-system/sa/other"}
	users = []string{"", "TEAM@example.com", "bob@example.com", "eve@example.org"}
	paths = []string{"/notebook/lab/", "/notebook/lab/api/kernels", "/metrics"}
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// Istio's validation refuses a CUSTOM rule that looks at the caller.
func randomRule(random *rand.Rand, custom bool) string {
	principals := func() string {
		return `{source: {principals: ["` + pick(random, append([]string{"*", "cluster.local/ns/RIVAL/*"}, callers[1:]...)...) + `"]}}`
	}
	parts := []string{
		pick(random, "", "from: ["+principals()+"]", "from: ["+principals()+", "+principals()+"]", "from: ["+principals()+", {source: {notNamespaces: [TEAM]}}]",
			"from: [{source: {namespaces: [TEAM]}}]", "from: [{source: {namespaces: [RIVAL]}}]", `from: [{source: {principals: ["*"], notNamespaces: [RIVAL]}}]`),
		pick(random, "", "", "to: [{operation: {methods: [GET]}}]", `to: [{operation: {notPaths: ["*/kernels"]}}]`,
			`to: [{operation: {ports: ["80"]}}]`, `to: [{operation: {ports: ["8888"]}}]`, `to: [{operation: {notPorts: ["8888"]}}]`),
		pick(random, "", `when: [{key: "request.headers[kubeflow-userid]", `+pick(random, "values", "notValues")+`: ["`+pick(random, "bob@example.com", "*@example.org")+`"]}]`,
			`when: [{key: destination.port, notValues: ["8888"]}]`, "when: [{key: source.namespace, values: ["+pick(random, "TEAM", "RIVAL")+"]}]"),
	}
	if custom {
		parts = parts[1:2]
	}
	return "{" + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ") + "}"
}

func policyText(namespace, name, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {namespace: %s, name: %s, labels: {random: \"true\"}, %s}, spec: {%s}}\n---\n",
		namespace, name, metadata, spec)
}

// randomPolicy also says whether it makes a sidecar refuse requests that a waypoint would not.
func randomPolicy(random *rand.Rand, name string) (text string, restricts bool) {
	namespace := pick(random, "TEAM", "TEAM", "TEAM", "istio-system", "RIVAL")
	metadata := pick(random, grant, grant, grant, "", `annotations: {user: a, role: b, istio.io/dry-run: "true"}`)
	action := pick(random, "", "", "", "", "", "", "action: ALLOW, ", "action: AUDIT, ", "action: DENY, ", "action: CUSTOM, provider: {name: x}, ")
	scope := pick(random, "", "", "", "", "selector: {matchLabels: {tier: gpu}}, ", "selector: {matchLabels: {app: other}}, ", "targetRefs: [{kind: Service, name: other}], ")
	custom, dryRun := strings.Contains(action, "CUSTOM"), strings.Contains(metadata, "dry-run")
	if dryRun && (custom || strings.Contains(action, "AUDIT")) {
		metadata, dryRun = "", false // Istio has no dry run for these
	}
	return policyText(namespace, name, metadata, action+scope+"rules: ["+randomRule(random, custom)+", "+randomRule(random, custom)+"]"),
		(custom || strings.Contains(action, "DENY")) && namespace != "RIVAL" && !dryRun && !strings.Contains(scope, "other")
}

// trial is one profile, whose policies change with each seed.
type trial struct {
	t                          *testing.T
	team                       profile
	fill                       *strings.Replacer
	lab, twin, plain, waypoint *corev1.Pod
	denied                     int
}

func TestRandomPoliciesAdmitNothingThatASidecarDeniesAndStillAdmitTheProfile(t *testing.T) {
	for layout, overlay := range []string{"waypoint", "profile-waypoint"} {
		t.Run(overlay, func(t *testing.T) {
			s := install(t, overlay, "shared-waypoint")
			team, home := newProfile(t, inAmbient), "istio-system"
			if overlay == "profile-waypoint" {
				home = string(team)
				s.shell("kubectl apply -k kubeflow-routing/config/components/profile-waypoint --namespace " + home)
			}
			create(t, bystanders, team, home)
			rival := string(newProfile(t, nil))
			x := &trial{t: t, team: team, fill: strings.NewReplacer("TEAM", string(team), "RIVAL", rival), lab: team.pod(t, notebook),
				twin: harness.ReadyPod(t, string(team), "role", "twin"), plain: harness.ReadyPod(t, string(team), "role", "plain"),
				waypoint: harness.ReadyPod(t, home, "gateway.networking.k8s.io/gateway-name", "waypoint")}
			team.awaitReadyRoute(t)
			eventually(t, browser(team.owner(), siteURL+team.pathOf(notebook)).reaches(x.lab))
			removePolicies := func() {
				for _, namespace := range []string{string(team), rival, "istio-system"} {
					harness.Must(t, harness.Cluster.Client.DeleteAllOf(context.Background(), &securityv1.AuthorizationPolicy{}, client.InNamespace(namespace), client.HasLabels{"random"}))
				}
			}
			t.Cleanup(removePolicies)
			var refused int
			for seed := layout * seedsPerLayout; seed < (layout+1)*seedsPerLayout; seed++ {
				if removePolicies(); x.run(seed) {
					refused++
				}
			}
			if t.Logf("%d profiles were refused, and a sidecar denied %d requests", refused, x.denied); refused == 0 || refused > seedsPerLayout/2 || x.denied < seedsPerLayout*50 {
				t.Error("the profiles are too alike to show anything")
			}
		})
	}
}

func (x *trial) create(manifests string) {
	objects, err := cluster.Decode(strings.NewReader(x.fill.Replace(manifests)))
	harness.Must(x.t, err)
	for _, object := range objects {
		harness.Create(x.t, object)
	}
}

func (x *trial) run(seed int) (restricted bool) {
	random, name := rand.New(rand.NewPCG(uint64(seed), 0)), fmt.Sprintf("seed%d-", seed)
	var manifests string
	for i := range random.IntN(4) {
		text, restricts := randomPolicy(random, fmt.Sprint(name, i))
		manifests, restricted = manifests+text, restricted || restricts
	}
	// The controller has seen all the rest once it has seen this contributor, or has refused the route.
	x.create(manifests + policyText("TEAM", name+"last", grant,
		`rules: [{from: [{source: {principals: [`+ingressIdentity+`]}}], when: [{key: "request.headers[kubeflow-userid]", values: [`+name+`]}]}]`))
	if restricted {
		harness.Await(x.t, string(x.team), "lab", func(n *notebookv1.Notebook) error {
			return harness.Expect(strings.Contains(fmt.Sprint(n.Status.Conditions), name), "the route is not refused under\n%s", manifests)
		})
	} else {
		harness.Eventually(x.t, func() error {
			ours := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "security.istio.io/v1", "kind": "AuthorizationPolicy"}}
			err := harness.Cluster.Client.Get(x.t.Context(), client.ObjectKey{Namespace: string(x.team), Name: "lab-waypoint"}, ours)
			return harness.Expect(err == nil && strings.Contains(fmt.Sprint(ours.Object), name), "no contributor is admitted under\n%s", manifests)
		})
	}
	// Likewise, each proxy has all the rest once it has a policy that was written after ours.
	marker := "cluster.local/ns/marker/sa/" + name + "x"
	rule := "rules: [{from: [{source: {principals: [" + marker + "]}}]}]"
	x.create(policyText("TEAM", name+"pods", "", rule) + policyText("TEAM", name+"service", "", "targetRefs: [{kind: Service, name: second}], "+rule))
	eventually(x.t, func(mesh *xds.Mesh) error {
		if err := mesh.Mentions(marker, x.twin, x.lab, x.waypoint); err != nil {
			return err
		}
		if err := x.compare(mesh, name, restricted); err != nil {
			x.t.Fatalf("seed %d: %v, under\n%s", seed, err, manifests)
		}
		return nil
	})
	return restricted
}

func (x *trial) service(name string) string {
	return name + "." + string(x.team) + ".svc.cluster.local"
}

func (x *trial) request(host, user, method, path string) xds.Request {
	address := "http://" + host + ":8888" + path
	if strings.HasSuffix(host, ".local") {
		address = "http://" + host + path
	}
	request := requestFor(address, x.fill.Replace(user))
	request.Method = method
	return request
}

func (x *trial) compare(mesh *xds.Mesh, contributor string, restricted bool) error {
	enters := func(identity, host, user, method, path string) bool {
		answer, err := mesh.As(x.fill.Replace(identity), x.request(host, user, method, path))
		if err != nil || answer.Status != http.StatusOK && answer.Status != http.StatusForbidden {
			x.t.Fatalf("%s at %s gets %+v, %v", identity, host, answer, err)
		}
		return answer.Status == http.StatusOK
	}
	for _, identity := range callers {
		for _, user := range users {
			for _, path := range paths {
				for _, method := range []string{"GET", "POST"} {
					at := func(host string) bool { return enters(identity, host, user, method, path) }
					if at(x.twin.Status.PodIP) {
						continue
					}
					// Where ztunnel admits a caller without our policies, they are not to blame.
					x.denied++
					direct := at(x.plain.Status.PodIP)
					for _, host := range []string{x.service("lab"), x.service("second"), x.lab.Status.PodIP} {
						if bypasses := identity == "" || host == x.lab.Status.PodIP; at(host) && (!bypasses || !direct) {
							return fmt.Errorf("%q as %q may %s %s%s, which a sidecar denies", identity, user, method, host, path)
						}
					}
				}
			}
		}
	}
	for _, welcome := range [][4]string{
		{cullerIdentity, "", "GET", paths[1]}, {callers[4], "", "POST", paths[0]}, {ingressIdentity, users[1], "POST", paths[0]}, {ingressIdentity, contributor, "POST", paths[0]},
	} {
		if enters(welcome[0], x.service("lab"), welcome[1], welcome[2], welcome[3]) == restricted {
			return fmt.Errorf("%q should get in: %v", welcome, !restricted)
		}
	}
	return nil
}
