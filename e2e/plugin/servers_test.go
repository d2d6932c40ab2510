package plugin_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const (
	lab     = "notebook/lab"
	labPath = "/notebook/TEAM/lab/"

	// No route can be stored in the namespace.
	noRoutes = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: TEAM}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [gateway.networking.k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [httproutes]}]}
  validations: [{expression: "object.metadata.namespace != 'TEAM'", message: routes are frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: TEAM}
spec: {policyName: TEAM, validationActions: [Deny]}`
)

// samples creates one server of each kind.
func (t team) samples() (objects []string) {
	t.create(notebook(harness.EchoImage, ""))
	for _, kind := range []string{"tensorboard", "pvcviewer", "workspace"} {
		text, err := os.ReadFile(process.Root("e2e", "samples", kind+".yaml"))
		harness.Must(t, err)
		t.create(strings.NewReplacer("namespace: default", "namespace: TEAM", "image: jupyterlab", "image: "+harness.EchoImage).Replace(string(text)))
	}
	return []string{lab, "tensorboard/training", "pvcviewer/data", "workspace/lab"}
}

// follow runs the command in a fix.
func (t team) follow(fix string) {
	t.Helper()
	_, args, found := strings.Cut(fix, "kubectl ")
	harness.Must(t, harness.Expect(found, "%q has no command", fix))
	command := exec.CommandContext(t.Context(), "sh", "-c", "kubectl "+args)
	command.Env = []string{"PATH=" + process.Tool(""), "KUBECONFIG=" + harness.Cluster.Kubeconfig, "KUBECACHEDIR=" + t.TempDir()}
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", fix, err, out)
	}
}

func (t team) podFails(status corev1.PodStatus, cause, text string) {
	t.create(notebook(harness.ManualImage, ""))
	harness.EditStatus(t, t.name, "lab-0", func(pod *corev1.Pod) { pod.Status = status })
	t.answers(labPath, t.hasCause(lab, cause, text).HTTPStatus)
}

var serverCases = map[string]func(t team){
	"a healthy server of each kind has no fault": func(t team) {
		for _, object := range t.samples() {
			t.isHealthy(object)
		}
		for _, path := range []string{labPath + "lab/tree", "/tensorboard/TEAM/training/", "/pvcviewers/TEAM/data/", "/workspace/connect/TEAM/lab/jupyterlab/"} {
			t.answers(path, http.StatusOK)
			t.isHealthy("SITE" + path)
		}
		t.isHealthy("/notebook/TEAM/lab")
		t.isHealthy("service/lab")
		t.isHealthy("pod/lab-0")
		t.isHealthy("deployment/training")
		if run := harness.Plugin(t, "trace", t.fill("SITE"+labPath+"?token=hush")); strings.Contains(run.Out, "hush") || !strings.HasSuffix(run.Out, "No fault found.\n") {
			t.Errorf("the text is %+v", run)
		}
		t.answers("/workspace/connect/TEAM/lab/other/", t.hasCause("/workspace/connect/TEAM/lab/other/", "route NoMatchingRule", "ws-lab").HTTPStatus)

		found, code := t.overview()
		if code != 0 || len(found.Routes) != 4 || slices.ContainsFunc(found.Routes, func(r row) bool { return r != row{Kind: r.Kind, Backend: "HTTPRoute", Ready: 1} }) ||
			!slices.Equal(found.Ambient, []progress{{Namespace: t.name, Services: 4, PodsOutsideMesh: 4}}) {
			t.Errorf("the overview is %+v, with code %d", found, code)
		}

		t.follow(t.fill(`kubectl patch workspace lab -n TEAM --type=merge -p '{"spec": {"paused": true}}'`))
		t.follow(t.hasCause("workspace/lab", "object Stopped", "spec.paused, set by kubectl-patch").Fix)
		t.isHealthy("workspace/lab")
	},
	"admission refuses the route of each kind": func(t team) {
		t.create(noRoutes)
		harness.Eventually(t, func() error {
			err := client.NewDryRunClient(harness.Cluster.Client).Create(t.Context(), t.decode(route("trial", "/trial", toApp, onGateway)))
			return harness.Expect(err != nil && strings.Contains(err.Error(), "frozen"), "the policy is not in force: %v", err)
		})
		for _, object := range t.samples() {
			t.awaitTrace(object, func(chain harness.Chain) bool {
				return chain.Cause.Step == "route" && strings.HasPrefix(chain.Cause.Reason, "RouteRe") && strings.Contains(chain.Cause.Message, "routes are frozen")
			})
		}
		// Events expire.
		harness.Must(t, harness.Cluster.Client.DeleteAllOf(t.Context(), &corev1.Event{}, client.InNamespace(t.name)))
		t.hasCause("workspace/lab", "route RouteRejected", "routes are frozen")
		t.answers(labPath, t.hasCause("SITE"+labPath, "route RouteRejected", "routes are frozen").HTTPStatus)
		found, code := t.overview()
		if code != 1 || len(found.NotReady) != 4 || slices.ContainsFunc(found.Routes, func(r row) bool { return r != row{Kind: r.Kind, Backend: "none", Refused: 1} }) {
			t.Errorf("the overview is %+v, with code %d", found, code)
		}
	},
	"the name is mistyped": func(t team) {
		t.answers("/notebook/TEAM/lob/", t.hasCause("SITE/notebook/TEAM/lob/", "object NotFound", "Notebook TEAM/lob").HTTPStatus)
	},
	"its user stopped it": func(t team) {
		t.create(notebook(harness.EchoImage, `kubeflow-resource-stopped: "2026-03-02T18:04:11Z"`))
		cause := t.hasCause(lab, "object Stopped", "2026-03-02T18:04:11Z, set by plugin.test")
		t.answers(labPath, cause.HTTPStatus)
		t.follow(cause.Fix)
		t.isHealthy(lab)
	},
	"the culler stopped it": func(t team) {
		t.create(notebook(harness.EchoImage, "notebooks.kubeflow.org/cull-idle-time: 2s"))
		t.answers(labPath, t.hasCause(lab, "object Culled", "after an idle time of 2s").HTTPStatus)
	},
	"the image is missing": func(t team) {
		t.create(notebook(harness.MissingImage, ""))
		t.answers(labPath, t.hasCause(lab, "pod ImagePullBackOff", "no such image").HTTPStatus)
		if run := harness.Plugin(t, "trace", "notebook", "lab", "-n", t.name); !strings.Contains(run.Out, "\n> BROKEN    pod ") || !strings.Contains(run.Out, "\nFix: Correct the image") {
			t.Errorf("the text is:\n%s", run.Out)
		}
	},
	"it runs out of memory": func(t team) {
		t.podFails(corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{
			Name: "lab", RestartCount: 3, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137, StartedAt: metav1.Now(), FinishedAt: metav1.Now()}},
		}}}, "pod OOMKilled", "its limit is 2Gi")
	},
	"it fits no node": func(t team) {
		t.podFails(corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "3 Insufficient memory"},
		}}, "pod Unschedulable", "Insufficient memory")
	},
	"it is starting": func(t team) { t.podFails(corev1.PodStatus{Phase: corev1.PodPending}, "pod Starting", "lab-0") },
	"Pod Security refuses its pod": func(t team) {
		harness.Edit(t, "", t.name, func(n *corev1.Namespace) { n.Labels["pod-security.kubernetes.io/enforce"] = "restricted" })
		harness.Eventually(t, func() error {
			return harness.Expect(harness.Cluster.Client.Create(t.Context(), t.decode(appPod), client.DryRunAll) != nil, "the label is not in force")
		})
		t.create(notebook(harness.EchoImage, ""))
		t.answers(labPath, t.hasCause(lab, "pod PodNotCreated", "violates PodSecurity").HTTPStatus)
	},
	"another route takes part of its path": func(t team) {
		t.create(notebook(harness.EchoImage, ""), appPod, appService, route("thief", labPath+"api", toApp, onGateway))
		t.hasCause("SITE"+labPath+"api/kernels", "competing Shadowed", "HTTPRoute TEAM/thief")
		t.isHealthy("SITE" + labPath + "lab")
		harness.Eventually(t, func() error {
			taken, kept := harness.FetchEcho(t, t.fill(labPath+"api/kernels"), nil).Pod, harness.FetchEcho(t, t.fill(labPath+"lab"), nil).Pod
			return harness.Expect(taken == "app" && kept == "lab-0", "the gateway sends them to %s and %s", taken, kept)
		})
	},
	"a tenant is told what it may not read": func(t team) {
		t.create(notebook(harness.EchoImage, ""), `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: TEAM, name: owner},
  roleRef: {kind: ClusterRole, name: kubectl-routing}, subjects: [{kind: User, name: TEAM}]}`)
		t.isHealthy(lab)
		t.awaitTrace(lab, func(chain harness.Chain) bool {
			var hidden []string
			for _, link := range chain.Chain {
				if link.State == "unknown" && strings.Contains(link.Message, "forbidden") {
					hidden = append(hidden, link.Step)
				}
			}
			return chain.Code == 3 && slices.Contains(hidden, "gateway") && slices.Contains(hidden, "competing") && chain.Chain[len(chain.Chain)-1].Message == "Pod lab-0 is ready"
		}, "--as="+t.name)
		if chain := harness.Trace(t, lab, "-n", t.name, "--as=stranger"); chain.Code != 3 {
			t.Errorf("someone without a role gets %+v", chain)
		}
	},
}

func runCases(t *testing.T, cases map[string]func(team)) {
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(newTeam(t))
		})
	}
}

func TestFaultsOfKubeflowsServers(t *testing.T) {
	// It stands in for kubectl proxy, behind which no server has a kernel.
	idle := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/status") {
			_, _ = w.Write([]byte(`{"last_activity": "2026-03-01T18:03:40Z"}`))
		} else {
			_, _ = w.Write([]byte("[]"))
		}
	}))
	t.Cleanup(idle.Close)
	mode := slices.Concat(harness.Ambient, harness.LeaderElection(t))
	harness.Start(t, "notebook-controller", mode, "ENABLE_CULLING=true", "IDLENESS_CHECK_PERIOD=300ms", "DEV=true", "DEV_PROXY_ADDRESS="+idle.Listener.Addr().String())
	for _, name := range []string{"tensorboard-controller", "pvcviewer-controller", "workspaces-controller"} {
		harness.Start(t, name, mode)
	}
	runCases(t, serverCases)
}

// A running controller would repair these at once.
func TestFaultsWhileTheControllerIsDown(test *testing.T) {
	t := newTeam(test)
	t.create(notebook(harness.EchoImage, ""), `{apiVersion: v1, kind: Namespace, metadata: {name: central}}`)
	t.answers(labPath, t.hasCause(lab, "route NotReconciled", "no controller").HTTPStatus)
	if found, code := t.overview(); code != 1 || len(found.Findings) != 5 || found.Findings[0].Reason != "ControllerNotRunning" ||
		!strings.HasPrefix(found.Findings[4].Message, "No gateway or login was checked") || !slices.Equal(found.Routes, []row{{Kind: "notebook.kubeflow.org", Backend: "none", Pending: 1}}) {
		t.Errorf("the overview is %+v, with code %d", found, code)
	}

	controller := harness.Start(t, "notebook-controller", harness.Ambient, "HTTPROUTE_NAMESPACE=central")
	if chain := t.isHealthy(lab); !strings.Contains(chain.Chain[2].Message, "HTTPRoute central/") {
		t.Errorf("the route is not the central one: %+v", chain)
	}
	harness.Must(t, controller.Stop())
	harness.Edit(t, t.name, "lab", func(service *corev1.Service) { service.Spec.Selector["statefulset"] = "other" })
	t.answers(labPath, t.hasCause(lab, "service SelectorMismatch", "StatefulSet lab").HTTPStatus)

	// This is how a Notebook looks whose user has just pressed Start.
	harness.Edit(t, t.name, "lab", func(service *corev1.Service) { service.Spec.Selector["statefulset"] = "lab" })
	harness.Edit(t, t.name, "lab", func(set *appsv1.StatefulSet) { set.Spec.Replicas = new(int32(0)) })
	harness.Eventually(t, func() error {
		cause := harness.Trace(t, lab, "--namespace", t.name).Cause
		return harness.Expect(strings.Contains(cause.Message, "has been started") && strings.Contains(cause.Fix, "controller"), "the cause is %+v", cause)
	})
}
