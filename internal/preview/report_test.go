package preview

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func statefulSet(t *testing.T, replicas int, status, podSpec string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	text := fmt.Sprintf("{apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 2}, spec: {replicas: %d, template: {spec: {%s}}}, status: {%s}}", replicas, podSpec, status)
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

const ready = "observedGeneration: 2, replicas: 1, readyReplicas: 1"

func TestOnlyADefaultThatTheServerPutsBackIsNoRestart(t *testing.T) {
	for _, test := range []struct {
		before, after string
		restarts      bool
	}{
		{"restartPolicy: Always, securityContext: {}, terminationGracePeriodSeconds: 30", "", false},
		{"serviceAccount: a, serviceAccountName: a", "serviceAccountName: a", false},
		{"serviceAccount: a, serviceAccountName: a", "serviceAccount: a", false},
		{"containers: [{image: 'host:5000/a', imagePullPolicy: Always}]", "containers: [{image: 'host:5000/a'}]", false},
		{"containers: [{image: 'a@sha256:0', imagePullPolicy: IfNotPresent}]", "containers: [{image: 'a@sha256:0'}]", false},
		{"containers: [{image: 'a:1', imagePullPolicy: Always}]", "containers: [{image: 'a:1'}]", true},
		{"terminationGracePeriodSeconds: 60", "", true},
		{"affinity: {}", "", true},
		{"initContainers: [{name: a, restartPolicy: Always}]", "initContainers: [{name: a}]", true},
		{"containers: [{name: a, securityContext: {}}]", "containers: [{name: a}]", true},
		{"containers: [{env: [{name: A}, {name: B}]}]", "containers: [{env: [{name: B}, {name: A}]}]", true},
	} {
		if got := effectOnPods(statefulSet(t, 1, ready, test.before), statefulSet(t, 1, ready, test.after)); (got == "restarts its pod") != test.restarts {
			t.Errorf("from {%s} to {%s} gives %q", test.before, test.after, got)
		}
	}
}

func TestOnlyAPodThatMayExistIsAffected(t *testing.T) {
	edited := statefulSet(t, 1, "", "hostname: new")
	for _, test := range []struct {
		before, after *unstructured.Unstructured
		want          string
	}{
		{nil, edited, ""},
		{statefulSet(t, 0, "", ""), edited, ""},
		{statefulSet(t, 1, "observedGeneration: 2", ""), edited, ""},
		{statefulSet(t, 1, "observedGeneration: 1", ""), edited, "restarts its pod, which is not ready"},
		{statefulSet(t, 1, ready, ""), nil, "stops its pod"},
		{statefulSet(t, 3, ready, "hostname: new"), edited, "stops some of its pods"},
		{&unstructured.Unstructured{Object: members{"apiVersion": "v1", "kind": "Pod"}}, nil, "is deleted and made again"},
	} {
		if got := effectOnPods(test.before, test.after); got != test.want {
			t.Errorf("from %v to %v gives %q, not %q", test.before, test.after, got, test.want)
		}
	}
}

func TestAnInsertedItemIsOneDifference(t *testing.T) {
	before := statefulSet(t, 1, "", "volumes: [{name: a}, {name: c}]")
	after := statefulSet(t, 1, "", "volumes: [{name: a}, {name: b}, {name: c}]")
	if got := fmt.Sprint(fieldLines(content(before), content(after))); got != `[+ spec.template.spec.volumes[name="b"]: {"name":"b"}]` {
		t.Error(got)
	}
}

func TestATenantsTextStaysOnItsLine(t *testing.T) {
	report := Result{{kind: "Notebook", name: "lab", Findings: Findings{Warnings: []Warning{{Reason: "InvalidSpec", Message: "one\ntwo\x1b[2J"}}}}}.String()
	if !strings.HasPrefix(report, "Notebook lab\n"+`  warning InvalidSpec: one\ntwo\x1b[2J`+"\n") {
		t.Error(report)
	}
}
