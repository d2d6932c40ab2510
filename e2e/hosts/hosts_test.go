package hosts_test

import (
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	istioapi "istio.io/api/networking/v1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func TestEveryKindAnswersOnlyOnItsProfilesHostAndOnlyItsOwnOrigin(t *testing.T) {
	startAll(t, profileHosts, "STOPPED_PAGE=/details/{namespace}/{name}")
	p := newProfile(t)
	p.awaitOnItsHost(t)
	const other = "bob.nb.example.test"
	for _, prefix := range p.paths() {
		awaitRedirect(t, prefix, at(other), p.host()+prefix)
		for _, path := range []string{prefix + "api/kernels", prefix + "metrics"} {
			own := at(p.host(), "Origin", "https://"+p.host(), "Sec-Fetch-Site", "same-origin", "Sec-Fetch-Dest", "empty", "Authorization", "Bearer login")
			if token := harness.FetchEcho(t, path, own).Header.Get("Authorization"); token != "" {
				t.Errorf("%s gets the token %q", path, token)
			}
			for _, foreign := range []http.Header{
				at(p.host(), "Origin", "https://"+other, "Connection", "Upgrade", "Upgrade", "websocket"),
				at(p.host(), "Origin", "https://"+p.host()+".example.org"),
				at(p.host(), "Origin", "null"),
				at(p.host(), "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script"),
				at(p.host(), "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "iframe", "Sec-Fetch-Mode", "navigate"),
			} {
				awaitRedirect(t, path, foreign, p.host()+refusal)
			}
		}
	}
	awaitRedirect(t, "/oauth2/start?rd=%2Fa", link(p.host()), dashboard+"/oauth2/start?rd=%2Fa")

	p.stopServers(t, true)
	for i, name := range []string{"lab", "lab", "space"} {
		awaitRedirect(t, p.stoppable()[i]+"tree", link(p.host()), dashboard+"/details/"+string(p)+"/"+name)
		harness.Fetch(t, p.stoppable()[i]+"api", at(p.host(), "Sec-Fetch-Mode", "cors"), http.StatusServiceUnavailable)
	}
	p.stopServers(t, false)
	p.awaitOnItsHost(t)
}

func TestARunningServerChangesItsHostOnlyAtItsNextStartOrByForce(t *testing.T) {
	stop := startAll(t)
	p := newProfile(t)
	p.awaitOnSharedHost(t)
	pods := p.pods(t)
	stop()

	dryRun := exec.CommandContext(t.Context(), process.Root("bin", notebooks), "--dry-run")
	dryRun.Env = append([]string{"KUBECONFIG=" + harness.Cluster.Kubeconfig, profileHosts, "ROUTE_SHARED_HOSTS=" + dashboard, "ALLOWED_EXTRA_PORTS=6001,6002,6003,6004"}, harness.Both...)
	if report := harness.Output(t, dryRun); !strings.Contains(report, "warning HostChangePending: The server moves from the shared host to "+p.host()) {
		t.Errorf("the dry run says:\n%s", report)
	}

	awaitPending := func(to string) {
		t.Helper()
		harness.AwaitWarning(t, harness.Await[notebookv1.Notebook](t, string(p), "lab"), "HostChangePending", "to "+to)
		harness.Await(t, string(p), "space", func(w *v1beta1.Workspace) error {
			return harness.Expect(w.Status.PendingRestart, "no restart is pending")
		})
	}
	stop = startAll(t, profileHosts)
	awaitPending(p.host())
	p.awaitOnSharedHost(t)
	stop()

	stop = startAll(t, profileHosts, force)
	p.awaitOnItsHost(t)
	stop()

	startAll(t)
	awaitPending("the shared host")
	p.awaitOnItsHost(t)
	if now := p.pods(t); !maps.Equal(now, pods) {
		t.Errorf("the pods were %v, and are %v", pods, now)
	}

	p.stopServers(t, true)
	for _, path := range p.stoppable() {
		harness.Fetch(t, path, link(dashboard), http.StatusServiceUnavailable)
	}
	p.stopServers(t, false)
	for name := range pods {
		if strings.HasPrefix(name, "board-") || strings.HasPrefix(name, "pvcviewer-") {
			harness.Delete(t, harness.Await[corev1.Pod](t, string(p), name))
		}
	}
	p.awaitOnSharedHost(t)
	var routes gatewayv1.HTTPRouteList
	harness.Eventually(t, func() error {
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &routes, client.InNamespace(p)))
		return harness.Expect(len(routes.Items) == 4, "there are %d routes", len(routes.Items))
	})
}

func newNotebook(t *testing.T, image string) profile {
	t.Helper()
	notebook := &notebookv1.Notebook{}
	notebook.Namespace, notebook.Name = harness.Namespace(t), "lab"
	notebook.Spec.Template.Spec.Containers = []corev1.Container{{Name: "server", Image: image}}
	harness.Create(t, notebook)
	return profile(notebook.Namespace)
}

func (p profile) awaitReady(t *testing.T, replicas int32) *notebookv1.Notebook {
	t.Helper()
	return harness.Await(t, string(p), "lab", func(n *notebookv1.Notebook) error {
		return harness.Expect(len(n.Status.Conditions) > 0 && n.Status.ReadyReplicas == replicas, "its status is %+v", n.Status)
	})
}

// setReady does the kubelet's part for a pod of [harness.ManualImage].
func (p profile) setReady(t *testing.T, ready corev1.ConditionStatus, replicas int32) {
	t.Helper()
	harness.EditStatus(t, string(p), "lab-0", func(pod *corev1.Pod) {
		pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
	})
	p.awaitReady(t, replicas)
}

func TestARunningServerCostsOneMoreRouteAndAStopTwoWritesOfIt(t *testing.T) {
	var p profile
	var controller *harness.Controller
	writes := func() map[string]int {
		counts := map[string]int{}
		for _, write := range controller.Writes(t, string(p)) {
			if write.ObjectRef.Resource != "events" { // those repeat the pod's
				counts[write.Verb+" "+write.ObjectRef.Resource]++
			}
		}
		return counts
	}
	flap := func() {
		for range 2 {
			p.setReady(t, corev1.ConditionFalse, 0)
			p.setReady(t, corev1.ConditionTrue, 1)
		}
	}
	run := func(settings ...string) map[string]int {
		if controller != nil {
			harness.Must(t, controller.Stop())
		}
		controller = start(t, notebooks, harness.Sidecar, settings...)
		p = newNotebook(t, harness.ManualImage)
		harness.Await[corev1.Pod](t, string(p), "lab-0")
		controller.Settle(t)
		flap()
		return writes()
	}
	want := run()
	if got := run("STOPPED_PAGE=/page"); !maps.Equal(got, want) {
		t.Errorf("with a stopped page the writes are %v, not %v", got, want)
	}
	want["create virtualservices"]++
	if got := run("STOPPED_PAGE=/page", profileHosts); !maps.Equal(got, want) {
		t.Errorf("with profile hosts the writes are %v, not %v", got, want)
	}

	leadsToPage := func() bool {
		controller.Settle(t)
		rules := harness.Await[istiov1.VirtualService](t, string(p), "notebook-"+string(p)+"-lab").Spec.GetHttp()
		return slices.ContainsFunc(rules, func(rule *istioapi.HTTPRoute) bool { return rule.GetRedirect().GetUri() == "/page" })
	}
	p.stopNotebook(t, true)
	harness.AwaitGone[corev1.Pod](t, string(p), "lab-0")
	p.stopNotebook(t, false)
	p.setReady(t, corev1.ConditionFalse, 0)
	if !leadsToPage() {
		t.Error("a server that is starting does not lead to its page")
	}
	p.setReady(t, corev1.ConditionTrue, 1)
	flap()
	if got := writes(); leadsToPage() || got["patch virtualservices"] != 2 {
		t.Errorf("after a stop and a start it leads to its page: %t, and the writes are %v", leadsToPage(), got)
	}
}

func TestAFinalizerKeepsNoServerOnTheSharedHostAgainstForce(t *testing.T) {
	controller := start(t, notebooks, harness.Ambient)
	p := newNotebook(t, harness.EchoImage)
	harness.FetchEcho(t, p.notebook(), at(dashboard))
	notebook := harness.Edit(t, string(p), "lab", func(n *notebookv1.Notebook) { n.Finalizers = []string{"example.test/hold"} })
	harness.Delete(t, notebook)
	harness.Must(t, controller.Stop())

	start(t, notebooks, harness.Ambient, profileHosts, force)
	harness.Fetch(t, p.notebook(), at(dashboard), http.StatusNotFound)
	harness.AwaitWarning(t, notebook, "HostChangeFailed", p.host())
	harness.Edit(t, string(p), "lab", func(n *notebookv1.Notebook) { n.Finalizers = nil })
}

func TestAGatewayThatCannotCheckOriginsOrServeTheHostShowsOnTheObject(t *testing.T) {
	controller := start(t, notebooks, harness.Ambient, profileHosts, "K8S_GATEWAY_FEATURES=HeaderRegex=false")
	p := newNotebook(t, harness.EchoImage)
	harness.FetchEcho(t, p.notebook(), at(p.host(), "Origin", "null"))
	harness.AwaitWarning(t, p.awaitReady(t, 1), "OriginNotChecked", "other origins")
	harness.Must(t, controller.Stop())

	// This gateway serves the redirect, but not its target.
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(`{apiVersion: networking.istio.io/v1, kind: Gateway,
		metadata: {namespace: `+string(p)+`, name: narrow}, spec: {servers: [{port: {name: http, protocol: HTTP, number: 80}, hosts: [`+dashboard+`]}]}}`)))
	start(t, notebooks, harness.Sidecar, profileHosts, "ISTIO_GATEWAY="+string(p)+"/narrow")
	p = newNotebook(t, harness.EchoImage)
	harness.Await(t, string(p), "lab", func(n *notebookv1.Notebook) error {
		unserved := slices.ContainsFunc(n.Status.Conditions, func(c notebookv1.NotebookCondition) bool { return c.Type == "Healthy" && c.Reason == "NoMatchingHost" })
		return harness.Expect(unserved && n.Status.ContainerState.Running != nil && n.Status.ReadyReplicas == 0, "its status is %+v", n.Status)
	})
}

func TestRestoredRoutesAreAdoptedWhateverStateTheyRecord(t *testing.T) {
	controller := start(t, notebooks, harness.Ambient, profileHosts, "STOPPED_PAGE=/page")
	p := newNotebook(t, harness.EchoImage)
	p.stopNotebook(t, true)
	awaitRedirect(t, p.notebook(), link(p.host()), dashboard+"/page")
	harness.Must(t, controller.Stop())
	name := "notebook-" + string(p) + "-lab"
	for _, name := range []string{name, name + ".redirect"} {
		harness.Edit(t, string(p), name, func(route *gatewayv1.HTTPRoute) { route.OwnerReferences = nil })
	}

	p.stopNotebook(t, false)
	start(t, notebooks, harness.Ambient)
	harness.FetchEcho(t, p.notebook(), link(dashboard))
	harness.AwaitGone[gatewayv1.HTTPRoute](t, string(p), name+".redirect")
}

func TestCentralRoutesServeAProfilesHostAndGoWithTheirOwner(t *testing.T) {
	central := harness.Namespace(t)
	start(t, notebooks, harness.Ambient, profileHosts, "HTTPROUTE_NAMESPACE="+central)
	p := newNotebook(t, harness.EchoImage)
	awaitRedirect(t, p.notebook(), link(dashboard), p.host()+p.notebook())
	harness.FetchEcho(t, p.notebook(), link(p.host()))
	harness.Delete(t, p.awaitReady(t, 1))
	name := string(p) + ".notebook-" + string(p) + "-lab"
	harness.AwaitGone[gatewayv1.HTTPRoute](t, central, name)
	harness.AwaitGone[gatewayv1.HTTPRoute](t, central, name+".redirect")
	harness.Fetch(t, p.notebook(), link(dashboard), http.StatusNotFound)
}
