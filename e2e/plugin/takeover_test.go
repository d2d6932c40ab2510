package plugin_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/internal/podenv"
)

// A site that has changed Kubeflow's controllers in each way that the plugin has to notice. e2e/ship
// follows the guide over a whole installation.
const customized = `
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kubeflow, name: old}, data: {USE_ISTIO: "True", ENABLE_CULLING: "true", ADD_FSGROUP: "false"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kubeflow, name: notebook-controller-deployment}
spec:
  replicas: 0
  selector: {matchLabels: &labels {app: notebook-controller, kustomize.component: notebook-controller}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: manager
          image: stock
          args: [--metrics-addr=:8080, -qps, "50", --bespoke=1]
          env:
            - {name: USE_ISTIO, valueFrom: {configMapKeyRef: {name: old, key: USE_ISTIO}}}
            - {name: ENABLE_CULLING, valueFrom: {configMapKeyRef: {name: old, key: ENABLE_CULLING}}}
            - {name: ADD_FSGROUP, valueFrom: {configMapKeyRef: {name: old, key: ADD_FSGROUP}}}
            - {name: CULL_IDLE_TIME, value: "10080"}
            - {name: NOTE, value: "'idle' for $(CULL_IDLE_TIME)"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kubeflow, name: tensorboard-controller-deployment}
spec:
  replicas: 0
  selector: {matchLabels: &labels {app: bespoke}}
  template:
    metadata: {labels: *labels}
    spec: {containers: [{name: manager, image: stock, env: [{name: ROUTING_PROVIDER, value: gateway-api}, {name: EXPERIMENTAL_USE_GATEWAY_API, value: "true"}]}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kubeflow, name: pvcviewer-controller-manager}
spec:
  replicas: 0
  selector: {matchLabels: &labels {app: pvcviewer, control-plane: controller-manager}}
  template:
    metadata: {labels: *labels}
    spec:
      containers: [{name: manager, image: stock, volumeMounts: [{name: spec, mountPath: /spec}],
        env: [{name: DEFAULT_POD_SPEC_PATH, value: /spec/pod.yaml}, {name: ALLOWED_BASE_PREFIXES, value: /files}]}]
      volumes: [{name: spec, configMap: {name: old}}]
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: notebook-controller-role-binding}, roleRef: {kind: ClusterRole, name: view}}`

type finding struct{ Object, Reason, Message, Fix string }

type takeoverReport struct {
	Written         bool
	Problems, Notes []finding
}

func kubectl(t *testing.T, stdin []byte, args ...string) (string, error) {
	command := exec.CommandContext(t.Context(), process.Tool("kubectl"), args...)
	command.Stdin, command.Env = bytes.NewReader(stdin), []string{"KUBECONFIG=" + harness.Cluster.Kubeconfig, "KUBECACHEDIR=" + t.TempDir()}
	out, err := command.CombinedOutput()
	return string(out), err
}

// partOf leaves out the webhooks, which would get in the way of the other tests, and the slow CRDs.
func partOf(t *testing.T, site string) (part []byte) {
	rendered, err := kubectl(t, nil, "kustomize", site)
	harness.Must(t, err)
	objects, err := cluster.Decode(strings.NewReader(rendered))
	harness.Must(t, err)
	for _, object := range objects {
		if slices.Contains([]string{"ConfigMap", "Deployment", "ClusterRoleBinding"}, object.GetKind()) {
			text, err := object.MarshalJSON()
			harness.Must(t, err)
			part = append(part, text...)
		}
	}
	return part
}

func TestTakeoverForeseesWhatTheAPIServerRefusesAndCarriesTheSettings(t *testing.T) {
	create(t, customized)
	site := filepath.Join(t.TempDir(), "site")
	check := func(wantCode int, wantReasons []string, flags ...string) (report takeoverReport) {
		t.Helper()
		code := harness.PluginJSON(t, &report, append([]string{"takeover", site, asOperator(t), "--source", process.Root(), "--image-registry=registry.example/", "--image-tag=1.0\r"}, flags...)...)
		var reasons []string
		for _, problem := range report.Problems {
			reasons = append(reasons, problem.Reason)
		}
		if slices.Sort(reasons); code != wantCode || !slices.Equal(slices.Compact(reasons), wantReasons) {
			t.Fatalf("want code %d and %q, got code %d and %+v", wantCode, wantReasons, code, report)
		}
		return report
	}
	report := check(1, []string{"KindNotServed", "NotCarried", "RoleRefDiffers", "SelectorDiffers", "SettingRefused"})
	for _, want := range []string{"CULL_IDLE_TIME is set on the Deployment itself", "the flag --bespoke=1", "NOTE is set, and our controllers do not read it"} {
		if !slices.ContainsFunc(slices.Concat(report.Notes, report.Problems), func(note finding) bool { return strings.Contains(note.Message, want) }) {
			t.Errorf("nothing says %q: %+v", want, report)
		}
	}
	file := filepath.Join(site, "kustomization.yaml")
	text, err := os.ReadFile(file)
	if err != nil || !bytes.Contains(text, []byte("components/without-workspaces\n")) || bytes.Count(text, []byte("USE_ISTIO=")) != 1 {
		t.Errorf("the site should lack workspaces, and set USE_ISTIO only where the mode differs: %v\n%s", err, text)
	}
	if rendered, err := kubectl(t, nil, "kustomize", site); err != nil || !strings.Contains(rendered, "[[|/files|]]") {
		t.Errorf("the cookie filter lacks the viewers' prefix: %v\n%s", err, text)
	}
	// The viewer's default pod file is on a volume, and not on this machine.
	if run := harness.Plugin(t, "preview", site, "--details"); run.Code == 2 || strings.Count(run.Out, "Dry run of ") != 3 ||
		!strings.Contains(run.Out, "DEFAULT_POD_SPEC_PATH names /spec/pod.yaml") {
		t.Errorf("the preview gives %+v", run)
	}
	checkPreviewFollowsContext(t, site)
	part, apply := partOf(t, site), []string{"apply", "--server-side", "--force-conflicts", "--filename=-"}
	if out, err := kubectl(t, part, apply...); err == nil || !strings.Contains(out, "spec.selector") || !strings.Contains(out, "cannot change roleRef") {
		t.Fatalf("the API server does not refuse what the plugin foresaw: %v\n%s", err, out)
	}

	for _, problem := range report.Problems {
		if strings.HasSuffix(problem.Reason, "Differs") {
			team{T: t}.follow(problem.Fix)
		}
	}
	if out, err := kubectl(t, part, apply...); err != nil {
		t.Fatalf("after the fixes: %v\n%s", err, out)
	}
	notebooks := harness.Await[appsv1.Deployment](t, "kubeflow", "notebook-controller-deployment")
	for name, want := range map[string]map[string]string{
		notebooks.Name:                      {"USE_ISTIO": "true", "ENABLE_CULLING": "true", "ADD_FSGROUP": "false", "CULL_IDLE_TIME": "10080", "NOTE": "'idle' for 10080"},
		"tensorboard-controller-deployment": {"USE_ISTIO": "false", "USE_GATEWAY_API": "true", "ROUTING_PROVIDER": ""},
	} {
		got := harness.Environment(t, harness.Await[appsv1.Deployment](t, "kubeflow", name))
		for variable, value := range want {
			if got[variable] != value {
				t.Errorf("%s has %s=%q, not %q", name, variable, got[variable], value)
			}
		}
	}
	manager := notebooks.Spec.Template.Spec.Containers[0]
	if manager.Image != "registry.example/notebook-controller:1.0" || !slices.Contains(manager.Args, "--qps=50") || !slices.Contains(manager.Args, "--leader-elect") {
		t.Errorf("the manager is %s %q", manager.Image, manager.Args)
	}
	for _, variable := range manager.Env {
		if from := variable.ValueFrom; from == nil || !strings.HasPrefix(from.ConfigMapKeyRef.Name, "notebook-controller-config-") {
			t.Errorf("%s would override our ConfigMap", variable.Name)
		}
	}

	// A site that exists is checked as it is.
	if out, err := kubectl(t, nil, "set", "env", "--namespace=kubeflow", "deployment/"+notebooks.Name, "ISTIO_HOST=kubeflow.example", "CULL_UNKNOWN=true"); err != nil {
		t.Fatal(out)
	}
	if report := check(1, []string{"KindNotServed", "NotCarried", "VariableConflicts", "VariableOverrides"}); report.Written {
		t.Error("the site was written again")
	}
	if now, err := os.ReadFile(file); err != nil || !bytes.Equal(now, text) {
		t.Errorf("the site has changed: %v\n%s", err, now)
	}

	// Our own release has this selector, which an upgrade must keep.
	create(t, `{apiVersion: v1, kind: Namespace, metadata: {name: kubeflow-workspaces}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: kubeflow-workspaces, name: workspaces-controller}, spec: {replicas: 0,
  selector: {matchLabels: {app: workspaces-controller}}, template: {metadata: {labels: {app: workspaces-controller}}, spec: {containers: [{name: manager, image: ours}]}}}}`)
	check(1, []string{"KindNotServed"}, "--accept-losses", "--overwrite", "--mode=Waypoint")
	if text, err = os.ReadFile(file); err != nil || !bytes.Contains(text, []byte("overlays/waypoint\n")) || !bytes.Contains(text, []byte("- CULL_UNKNOWN=true\n")) ||
		bytes.Contains(text, []byte("components/takeover")) || bytes.Contains(text, []byte("USE_ISTIO=")) {
		t.Errorf("the site should have the new setting, the mode's back ends and no takeover component: %v\n%s", err, text)
	}
}

// The current context leads to a server of this test, which the controllers must not ask.
func checkPreviewFollowsContext(t *testing.T, site string) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the other cluster got %s", r.URL)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	config, err := clientcmd.LoadFromFile(harness.Cluster.Kubeconfig)
	harness.Must(t, err)
	wanted := config.CurrentContext
	config.Clusters["other"], config.Contexts["other"], config.CurrentContext = &clientcmdapi.Cluster{Server: other.URL}, &clientcmdapi.Context{Cluster: "other"}, "other"
	file := filepath.Join(t.TempDir(), "config")
	harness.Must(t, clientcmd.WriteToFile(*config, file))
	run := harness.Plugin(t, "preview", site, "--kubeconfig", file, "--context", wanted)
	if run.Code == 2 || strings.Count(run.Out, strings.TrimSuffix(harness.Cluster.Config.Host, "/")) != 3 {
		t.Errorf("the preview gives %+v", run)
	}
	if run := harness.Plugin(t, "preview", site, "--as=other"); run.Code != 2 || !strings.Contains(run.Errors, "--as cannot be passed") {
		t.Errorf("a flag that the controllers would not get gives %+v", run)
	}
}

func TestThePluginKnowsEachVariableOfTheControllers(t *testing.T) {
	for _, name := range []string{"notebook", "tensorboard", "pvcviewer", "workspaces"} {
		help, err := exec.CommandContext(t.Context(), process.Root("bin", name+"-controller"), "--help").CombinedOutput()
		lists := regexp.MustCompile(`Environment: ([A-Z0-9_, ]+)`).FindAllStringSubmatch(string(help), -1)
		if len(lists) == 0 {
			t.Fatalf("%s lists no variables: %v", name, err)
		}
		for _, list := range lists {
			for variable := range strings.SplitSeq(list[1], ", ") {
				if !podenv.IsSetting(variable) {
					t.Errorf("internal/podenv/variables.go lacks %s", variable)
				}
			}
		}
	}
}
