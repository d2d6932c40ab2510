//go:build istio

package istio_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
)

const stranger = "stranger@example.com"

// addNotebook takes more fields of the Notebook's metadata.
func (p profile) addNotebook(t *testing.T, name, metadata string) server {
	create(t, "{apiVersion: kubeflow.org/v1, kind: Notebook, metadata: {namespace: %s, name: %s, %s}, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}", p, name, metadata)
	return server{"/notebook/NAME/" + name + "/", name, 80}
}

func (p profile) addBoard(t *testing.T, name, metadata string) server {
	create(t, `{apiVersion: tensorboard.kubeflow.org/v1alpha1, kind: Tensorboard, metadata: {namespace: %s, name: %s, %s}, spec: {logspath: "s3://bucket/runs"}}`, p, name, metadata)
	return server{"/tensorboard/NAME/" + name + "/", name, 80}
}

// dryRun returns the report of a controller with its default settings.
func dryRun(t *testing.T, controller string) string {
	command := exec.CommandContext(t.Context(), process.Root("bin", controller), "--dry-run", "--kubeconfig="+harness.Cluster.Kubeconfig)
	command.Env = []string{}
	report, err := command.Output()
	if command.ProcessState.ExitCode() != 1 {
		t.Fatalf("the dry run foretells no change (%v):\n%s", err, report)
	}
	return string(report)
}

func TestAServerThatLeavesItsSidecarHasARouteOnlyIfTheOperatorSaysSo(t *testing.T) {
	s := install(t, "sidecar", "", "REQUIRE_MESH_AUTHORIZATION=false")
	p := newProfile(t, withSidecars)
	const label, annotation = `labels: {sidecar.istio.io/inject: "false"}`, `annotations: {sidecar.istio.io/inject: "false"}`
	const plainText = "labels: {security.istio.io/tlsMode: disabled}, "
	notebooks := []server{
		p.addNotebook(t, "lab", label),
		p.addNotebook(t, "annotated", annotation),
		p.addNotebook(t, "excluded", plainText+`annotations: {traffic.sidecar.istio.io/excludeInboundPorts: "7078, 8888"}`),
		p.addNotebook(t, "unlisted", plainText+`annotations: {traffic.sidecar.istio.io/includeInboundPorts: "7078"}`),
	}
	boards := []server{p.addBoard(t, "board", label)}
	spark := p.addNotebook(t, "spark", `annotations: {traffic.sidecar.istio.io/excludeInboundPorts: "7078,7079", traffic.sidecar.istio.io/excludeOutboundPorts: "7078,7079"}`)

	// Without grants, a namespace is no profile, and its servers are the operator's affair.
	plain := profile(harness.Namespace(t))
	outside := plain.addNotebook(t, "lab", label)
	kept := []check{
		browser(p.owner(), siteURL+p.pathOf(spark)).reaches(p.pod(t, spark)),
		browser(stranger, siteURL+p.pathOf(spark)).isRefused(),
		browser(stranger, siteURL+plain.pathOf(outside)).reaches(plain.pod(t, outside)),
	}
	var open, closed []check
	pods := map[server]*corev1.Pod{}
	for _, server := range append(notebooks, boards...) {
		pods[server] = p.pod(t, server)
		open = append(open, browser(stranger, siteURL+p.pathOf(server)).reaches(pods[server]))
		closed = append(closed, browser(stranger, siteURL+p.pathOf(server)).hasNoRoute())
	}
	eventually(t, append(open, kept...)...)

	for controller, servers := range map[string][]server{"notebook-controller": notebooks, "tensorboard-controller": boards} {
		_, losing, _ := strings.Cut(dryRun(t, controller), "Objects that would lose their route:\n")
		losing, _, _ = strings.Cut(losing, "\n\n")
		for _, server := range servers {
			if !strings.Contains(losing, " "+string(p)+"/"+server.service) || strings.Contains(losing, string(p)+"/spark") {
				t.Errorf("%s should lose its route, and spark keep it. The dry run lists:\n%s", server.service, losing)
			}
		}
	}

	s.extra = nil
	s.followDeployments()
	eventually(t, append(closed, kept...)...)
	if conditions := fmt.Sprint(p.awaitRoute(t, "False", "OutsideMesh").Status.Conditions); !strings.Contains(conditions, "excludeInboundPorts") {
		t.Errorf("the message does not give the fix: %s", conditions)
	}
	for server, pod := range pods {
		if p.pod(t, server).UID != pod.UID {
			t.Errorf("%s was restarted", pod.Name)
		}
	}
}

func TestARouteWhoseEnforcementIsUnknownClosesPathsButOpensNoPort(t *testing.T) {
	s := install(t, "sidecar", "", "REQUIRE_MESH_AUTHORIZATION=false", "ALLOWED_EXTRA_PORTS=4040")
	p := newProfile(t, withSidecars)
	const unknown = "annotations: {sidecar.istio.io/addedNextYear: a}"
	base := p.pathOf(p.addNotebook(t, "lab", unknown))
	eventually(t, browser(p.owner(), siteURL+base).arrivesAt(8888, base))
	s.extra = s.extra[1:]
	s.followDeployments()
	p.awaitRoute(t, "Unknown", "EnforcementUnknown")

	later := p.addNotebook(t, "later", unknown)
	p.pod(t, later)
	p.annotate(t, "http-rewrite-uri", "/")
	eventually(t, browser(p.owner(), siteURL+base+"tree").arrivesAt(8888, "/tree"), browser(stranger, siteURL+base+"metrics").isRefused())

	p.annotate(t, "extra-ports", "4040")
	s.settleNotebooks()
	last := p.addNotebook(t, "last", "")
	eventually(t, browser(p.owner(), siteURL+p.pathOf(last)).reaches(p.pod(t, last)),
		browser(p.owner(), siteURL+base+"ports/4040/").arrivesAt(8888, "/ports/4040/"), browser(p.owner(), siteURL+p.pathOf(later)).hasNoRoute())
}

// withToken is a user who has logged in, with the header that the login adds.
func withToken(user, address string) visit {
	return visit{user + " with a token at " + address, func(mesh *xds.Mesh) (xds.Answer, error) {
		ingress, err := mesh.Pod("istio-system", "istio", stockIngress)
		if err != nil {
			return xds.Answer{}, err
		}
		request := requestFor(address, user)
		request.Header.Set("Authorization", "Bearer token")
		return mesh.Ingress(ingress, request)
	}}
}

func TestNoKindGetsAVisitorsTokenOrAStrangerAtThePathsOpenToAnyone(t *testing.T) {
	for _, mode := range []struct{ overlay, platform string }{{"sidecar", ""}, {"ambient", "ambient-platform"}} {
		t.Run(mode.overlay, func(t *testing.T) {
			install(t, mode.overlay, mode.platform)
			p := newProfile(t, withSidecars)
			create(t, strippingServers, p)
			servers := []server{
				p.addNotebook(t, "lab", "annotations: {notebooks.kubeflow.org/http-rewrite-uri: /}"), p.addBoard(t, "board", ""), allKinds[2], workspace,
			}
			var checks []check
			for _, server := range servers {
				pod, base := p.pod(t, server), p.pathOf(server)
				checks = append(checks, withToken(p.owner(), siteURL+base+"page").gets("arrive as /page without the token", func(answer xds.Answer) bool {
					return answer.Pod == pod.Namespace+"/"+pod.Name && answer.URI == "/page" && answer.Header.Get("Authorization") == ""
				}))
				for _, name := range openPaths {
					direct := fmt.Sprintf("http://%s:%d/%s", pod.Status.PodIP, serverPort(pod), name)
					checks = append(checks,
						// This shows that the profile does open the path.
						caller(controllerPod(t, "tensorboard-controller"), "", direct).reaches(pod),
						browser(stranger, siteURL+base+name).isRefused(),
						browser(stranger, siteURL+base+name+"?a=1").isRefused(),
						withToken(p.owner(), siteURL+base+name).gets("arrive without the token", func(answer xds.Answer) bool {
							return answer.Status == http.StatusOK && answer.Header.Get("Authorization") == ""
						}))
				}
			}
			eventually(t, checks...)
		})
	}
}

var openPaths = []string{"metrics", "healthz", "wait-for-drain"}

const strippingServers = `
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: %s, name: data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: kubeflow.org/v1alpha1
kind: PVCViewer
metadata: {namespace: %[1]s, name: files}
spec:
  pvc: data
  rwoScheduling: false
  networking: {targetPort: 8080, basePrefix: /pvcviewers, rewrite: /}
  podSpec:
    containers: [{name: files, image: example.test/server:1, ports: [{containerPort: 8080}]}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata: {namespace: %[1]s, name: space}
spec: {kind: stripping, podTemplate: {volumes: {}, options: {imageConfig: standard, podConfig: small}}}`
