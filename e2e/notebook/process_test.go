package notebook_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

func TestMetricsCountRunningNotebooks(t *testing.T) {
	controller := harness.Start(t, binary, harness.Sidecar)
	namespace := harness.Namespace(t)
	awaitMetric := func(name string, want float64) {
		t.Helper()
		harness.Eventually(t, func() error {
			got, present := controller.Metrics(t)[name+`{namespace="`+namespace+`"}`]
			return harness.Expect(got == want && present == (want > 0), "%s is %v (present: %t), not %v", name, got, present, want)
		})
	}
	serve(t, namespace, "one")
	serve(t, namespace, "two")
	awaitMetric("notebook_running", 2)
	stop(t, namespace, "two")
	awaitMetric("notebook_running", 1)
	harness.Delete(t, newNotebook(namespace, "one", ""))
	awaitMetric("notebook_running", 0)
	awaitMetric("notebook_create_total", 2)
}

func TestOnlyOurOwnPodsAndChildrenAreWatched(t *testing.T) {
	controller := harness.Start(t, binary, harness.Sidecar)
	serve(t, harness.Namespace(t), "lab")
	harness.Must(t, controller.Stop())
	selectors := map[string]string{
		"pods": "labelSelector=notebook-name", "events": "involvedObject.kind%3D", "services": "owner-kind", "statefulsets": "owner-kind",
	}
	harness.Eventually(t, func() error {
		watched := map[string]bool{}
		for _, request := range controller.Requests(t) {
			selector, checked := selectors[request.ObjectRef.Resource]
			// An informer's watch has a timeout. The check of a kind's rights has none, and ends at once.
			if checked && request.Verb == "watch" && (strings.Contains(request.RequestURI, "timeout") || request.ObjectRef.Resource == "events") {
				if watched[request.ObjectRef.Resource] = true; !strings.Contains(request.RequestURI, selector) {
					t.Fatalf("it watches %s", request.RequestURI)
				}
			}
		}
		return harness.Expect(len(watched) == len(selectors), "only the watches of %v are recorded", watched)
	})
}

const leaseRights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: %[1]s, name: leases}
rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: %[1]s, name: leases}
roleRef: {kind: Role, name: leases}
subjects: [{kind: Group, name: "kubeflow-routing:controllers"}]
`

func TestOneReplicaActsAndTheOtherTakesOver(t *testing.T) {
	namespace := harness.Namespace(t)
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(leaseRights, namespace))))
	kubeflowFlags := []string{"--enable-leader-election", "--leader-election-namespace=" + namespace, "--qps=50", "--burst=0", "--zap-log-level=info"}
	leader := harness.Start(t, binary, harness.Sidecar, kubeflowFlags...)
	harness.Await[coordinationv1.Lease](t, namespace, "kubeflow-notebook-controller")
	standby := harness.Start(t, binary, harness.Sidecar, kubeflowFlags...)

	serve(t, namespace, "first")
	for _, url := range []string{standby.ProbeURL + "/healthz", standby.ProbeURL + "/readyz", standby.MetricsURL + "/metrics"} {
		if answer, err := harness.Do(t.Context(), http.MethodGet, url, nil, ""); err != nil || answer.Status != http.StatusOK {
			t.Errorf("%s gives %d, %v", url, answer.Status, err)
		}
	}
	for _, request := range standby.Requests(t) {
		if request.IsWrite() {
			t.Errorf("the standby did: %s", request)
		}
	}
	// It has filled its caches, but neither queues nor counts anything.
	harness.Eventually(t, func() error {
		return harness.Expect(strings.Contains(standby.Log(), "Starting EventSource"), "the standby watches nothing")
	})
	if metrics := standby.Metrics(t); metrics.Sum("workqueue_depth")+metrics.Sum("notebook_running")+metrics.Sum("kubeflow_routing_routes") > 0 {
		t.Errorf("the standby reports %v", metrics)
	}
	harness.Must(t, leader.Stop())
	serve(t, namespace, "second")
	stop(t, namespace, "first")
}

func TestSettingsReachTheRoute(t *testing.T) {
	harness.Start(t, binary, nil, "USE_ISTIO= TRUE ", "ISTIO_GATEWAY=a/one, b/two", "ISTIO_HOST=Kubeflow.Example", "CLUSTER_DOMAIN=corp.example")
	namespace := harness.Namespace(t)
	harness.Create(t, newNotebook(namespace, "lab", harness.EchoImage))
	spec := &harness.Await[istiov1.VirtualService](t, namespace, "notebook-"+namespace+"-lab").Spec
	got := fmt.Sprint(spec.Gateways, spec.Hosts, " ", spec.Http[0].Route[0].Destination.Host)
	if want := "[a/one b/two] [kubeflow.example] lab." + namespace + ".svc.corp.example"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheExperimentalVariableAlonePublishesOnlyAnHTTPRoute(t *testing.T) {
	controller := harness.Start(t, binary, nil, "EXPERIMENTAL_USE_GATEWAY_API=true")
	namespace := harness.Namespace(t)
	serve(t, namespace, "lab")
	harness.Await(t, namespace, "lab", routeReady)
	harness.Fetch(t, "/notebook/"+namespace+"/lab/", nil, http.StatusOK)
	controller.Settle(t)
	if harness.Exists[istiov1.VirtualService](t, namespace, "notebook-"+namespace+"-lab") {
		t.Error("it also has a VirtualService")
	}
}

func TestABadSettingStopsTheProcess(t *testing.T) {
	for setting, want := range map[string]string{
		"USE_ISTIO=maybe":             `USE_ISTIO is "maybe": it takes true or false`,
		"ROUTE_HOSTS=example.test:80": "ROUTE_HOSTS (--route-hosts)",
		"IDLENESS_CHECK_PERIOD=soon":  "IDLENESS_CHECK_PERIOD",
		"GATEWAY_HOSTS=example.test":  "set ROUTE_HOSTS instead",
	} {
		command := exec.CommandContext(t.Context(), process.Root("bin", binary), "--kubeconfig="+harness.Cluster.Kubeconfig, "--metrics-addr=0", "--probe-addr=0")
		command.Env = []string{setting}
		if out, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) {
			t.Errorf("%s gives %s: %s", setting, command.ProcessState, out)
		}
	}
}

func TestTheCRDCanBeAppliedWithKubectl(t *testing.T) {
	crds, err := exec.CommandContext(t.Context(), process.Tool("kustomize"), "build", process.Root(binary, "config", "crd")).Output()
	harness.Must(t, err)
	apply := exec.CommandContext(t.Context(), process.Tool("kubectl"), "apply", "--dry-run=server", "--filename=-",
		"--kubeconfig="+harness.Cluster.Kubeconfig, "--cache-dir="+t.TempDir())
	apply.Stdin = strings.NewReader(string(crds))
	if out, err := apply.CombinedOutput(); err != nil || !strings.Contains(string(out), "notebooks.kubeflow.org configured") {
		t.Errorf("%v: %s", err, out)
	}
}
