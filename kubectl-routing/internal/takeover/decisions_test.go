package takeover

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestOnlyListedDifferencesAreHarmless(t *testing.T) {
	const manager = "{spec: {template: {spec: {containers: [{name: manager, %s}]}}}}"
	inManager := func(text string) string { return fmt.Sprintf(manager, text) }
	inProxy := func(text string) string { return strings.Replace(inManager(text), "manager", "kube-rbac-proxy", 1) }
	inSchema := func(text string) string {
		return "{spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {" + text + "}}}}]}}"
	}
	const crd = "CustomResourceDefinition"
	for _, test := range []struct{ kind, live, ours, want string }{
		{"Deployment", "{spec: {fieldOfTomorrow: 1}}", "{}", "spec.fieldOfTomorrow is 1"},
		{"Deployment", "{spec: {revisionHistoryLimit: 10}}", "{}", ""},
		{"Deployment", "{spec: {revisionHistoryLimit: 100}}", "{}", "revisionHistoryLimit is 100"},
		{"Deployment", inManager("resources: {limits: {memory: 128Mi}}"), inManager("resources: {limits: {memory: 512Mi}}"), ""},
		{"Deployment", inManager("resources: {limits: {memory: 4Gi}}"), inManager("resources: {limits: {memory: 512Mi}}"), `memory is "4Gi"`},
		{"Deployment", inManager("resources: {}"), inManager("resources: {limits: {memory: 512Mi}}"), "memory is not set"},
		{"Deployment", inManager("imagePullPolicy: Always"), inManager("command: [/ours]"), `imagePullPolicy is "Always"`},
		{"Deployment", inManager("image: fork"), inManager("image: ours"), `image is "fork"`},
		{"Deployment", inProxy(`resources: {requests: {cpu: 5m}}, image: a/kube-rbac-proxy:v0.8.0`), inManager("image: ours"), ""},
		{"Deployment", inProxy("args: [--tls-min-version=VersionTLS13]"), inManager("image: ours"), "VersionTLS13"},
		{"Namespace", "{metadata: {labels: {app.kubernetes.io/part-of: kubeflow-workspaces}}}", "{}", ""},
		{"Namespace", "{metadata: {labels: {app.kubernetes.io/part-of: research}}}", "{}", `part-of] is "research"`},
		{crd, inSchema("a: {type: string, description: old}"), inSchema("a: {type: string}, b: {required: [c]}"), ""},
		{crd, inSchema("description: {maxLength: 9}"), inSchema("description: {type: string}"), "description.maxLength is 9"},
		{crd, inSchema("a: {type: string}"), inSchema("a: {type: string, enum: [b]}"), "a.enum is not set"},
		{crd, inSchema("a: {type: string, pattern: b}"), inSchema("c: {type: string}"), "properties.a is {"},
		{"Service", `{metadata: {annotations: {note: "a.caBundle=b"}}}`, "{}", "annotations.note"},
		{"Namespace", "{metadata: {}}", "{metadata: {labels: {istio-injection: enabled}}}", "istio-injection is not set"},
		{"ClusterRole", `{rules: [{resources: [pods], verbs: [get], resourceNames: [a]}]}`, `{rules: [{resources: [pods], verbs: ["*"]}]}`, ""},
		{"ClusterRole", `{rules: [{resources: [pods], verbs: [get]}]}`, `{rules: [{resources: [pods], verbs: [get], resourceNames: [a]}]}`, "rules has"},
	} {
		var live, ours fields
		if yaml.Unmarshal([]byte(test.live), &live) != nil || yaml.Unmarshal([]byte(test.ours), &ours) != nil {
			t.Fatalf("cannot read %+v", test)
		}
		found := comparison{test.kind, "name"}.objects(nil, live, ours)
		if len(found) != min(len(test.want), 1) || !strings.Contains(fmt.Sprint(found), test.want) {
			t.Errorf("%+v gives %s", test, found)
		}
	}
}

func TestKubeflowsValuesAreHarmlessOnlyWhereItShipsThem(t *testing.T) {
	live := fields{"spec": fields{"template": fields{"spec": fields{"containers": []any{fields{
		"name": "manager", "resources": fields{"limits": fields{"cpu": "500m"}}, "securityContext": fields{"runAsUser": int64(1000)},
	}}}}}}
	ours := fields{"spec": fields{"template": fields{"spec": fields{"containers": []any{fields{"name": "manager"}}}}}}
	for name, want := range map[string]string{"notebook-controller-deployment": "limits.cpu", "pvcviewer-controller-manager": "runAsUser"} {
		if found := (comparison{"Deployment", name}).objects(nil, live, ours); len(found) != 1 || !strings.Contains(found[0].String(), want) {
			t.Errorf("%s gives %s", name, found)
		}
	}
}

func TestNoFindingShowsAPassword(t *testing.T) {
	for text, want := range map[string]string{
		`HTTPS_PROXY is "http://user:h@sh@proxy:3128"`: `HTTPS_PROXY is "http://xxxxx@proxy:3128"`,
		`http_proxy is "user:hush@proxy"`:              `http_proxy is "xxxxx@proxy"`,
		`alice@example.com at http://proxy:3128/a@b`:   `alice@example.com at http://proxy:3128/a@b`,
	} {
		var findings []Finding
		if add(&findings, Finding{Message: text}); findings[0].Message != want {
			t.Errorf("%s gives %s", text, findings[0].Message)
		}
	}
}

func TestMemoryFollowsTheSizingTable(t *testing.T) {
	for objects, want := range map[int]string{1800: "112Mi 336Mi", 4000: "183Mi 549Mi", 10000: "375Mi 1125Mi"} {
		if request, limit := memoryNeeded(objects, false); request.String()+" "+limit.String() != want {
			t.Errorf("%d objects get %s and %s", objects, &request, &limit)
		}
	}
}

func TestASummaryIsShortWhateverTheNumberOfObjects(t *testing.T) {
	run, err := splitReport("Dry run\n\n" + strings.Repeat("Notebook a/b\n  change Service b\n\n", 800) + "Kubeflow's controller could take everything back.\n\n" +
		"Pods that would restart or stop:\n" + strings.Repeat("  Notebook a/b: restarts\n", 800) + "\n   800 Service to change\n")
	lines := shortened(run.Summary)
	if err != nil || !run.Disruptive || len(lines) != 14 || !slices.Contains(lines, "  and 790 more, which --details lists") || strings.Count(run.Details, "change Service") != 800 {
		t.Errorf("the summary is %q (%v)", lines, err)
	}
	const quiet = "Dry run\n\nKubeflow's controller could take everything back.\n\nNo pod would restart.\n"
	for report, want := range map[string]bool{quiet: false, quiet + "\nObjects that would lose their route:\n  Notebook a/b\n": true} {
		if run, err := splitReport(report); err != nil || run.Disruptive != want {
			t.Errorf("%q gives %+v (%v)", report, run, err)
		}
	}
	if _, err := splitReport("Dry run\n"); err == nil {
		t.Error("a report that was cut off passes")
	}
}

func TestAGitURLHasToBePinned(t *testing.T) {
	if err := source("https://git.example/kubeflow-routing").validate(); err == nil {
		t.Error("a URL with no ref passes")
	}
}

func TestAMisspeltFieldInTheSiteIsAnError(t *testing.T) {
	site := manifests{{Object: fields{"kind": "Deployment", "metadata": fields{"name": "ours"}, "spec": fields{"replica": int64(2)}}}}
	if _, err := site.deployment("ours"); err == nil || !strings.Contains(err.Error(), `unknown field "spec.replica"`) {
		t.Errorf("the error is %v", err)
	}
}
