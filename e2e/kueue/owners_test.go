//go:build kueue

package kueue_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/kueue"
)

const (
	gpu     = "example.test/gpu"
	slowEnd = "example.test/slow-end"
)

// kind says how to ask the same of a Notebook and a Workspace. All but the manifest are merge patches.
type kind struct {
	name, manifest string
	// labels takes a JSON object, and gpus a number.
	labels, gpus string
	stop, start  string
	// cull has an idle server culled soon.
	cull string
	// ending is in the status while the pod ends.
	ending string
	// stopped matches the status once the pod is gone.
	stopped func(status string) bool
}

var kinds = []kind{{
	name:     "Notebook",
	manifest: `{apiVersion: kubeflow.org/v1, kind: Notebook}`,
	labels:   `{metadata: {labels: %s}}`,
	gpus:     `{spec: {template: {spec: {containers: [{name: server, image: ` + harness.EchoImage + `, resources: {limits: {` + gpu + `: "%d"}}}]}}}}`,
	stop:     `{metadata: {annotations: {kubeflow-resource-stopped: now}}}`,
	start:    `{metadata: {annotations: {kubeflow-resource-stopped: null}}}`,
	cull:     `{metadata: {annotations: {notebooks.kubeflow.org/cull-idle-time: 1s}}}`,
	ending:   "shutting down",
	stopped: func(status string) bool {
		return strings.Contains(status, `"readyReplicas":0`) && !strings.Contains(status, `"Healthy"`)
	},
}, {
	name:     "Workspace",
	manifest: `{apiVersion: kubeflow.org/v1beta1, kind: Workspace, spec: {kind: lab, podTemplate: {volumes: {}, options: {imageConfig: echo}}}}`,
	labels:   `{spec: {podTemplate: {podMetadata: {labels: %s}}}}`,
	gpus:     `{spec: {podTemplate: {options: {podConfig: gpus-%d}}}}`,
	stop:     `{spec: {paused: true}}`,
	start:    `{spec: {paused: false}}`,
	cull:     `{spec: {podTemplate: {options: {podConfig: culled}}}}`,
	ending:   "Terminating",
	stopped:  func(status string) bool { return strings.Contains(status, `"state":"Paused"`) },
}}

const workspaceKind = `
apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata: {name: lab}
spec:
  spawner: {displayName: Lab, description: For a test, icon: {url: "https://example.test/a.svg"}, logo: {url: "https://example.test/a.svg"}}
  activityRules: [{config: {secondsSinceActive: 16}, match: {matchPodConfig: {selector: {matchLabels: {culled: "true"}}}}, effect: {pauseWorkspace: true}}]
  podTemplate:
    activityProbe: {probeIntervalSeconds: 2, minProbeIntervalSeconds: 1, jupyter: {lastActivity: true, portId: web}}
    volumeMounts: {home: /home/user}
    ports: [{id: web, protocol: HTTP, defaultDisplayName: Web}]
    options:
      imageConfig:
        spawner: {default: echo}
        values: [{id: echo, spawner: {displayName: Echo}, spec: {image: %[1]s, ports: [{id: web, port: 8888}]}}]
      podConfig:
        spawner: {default: gpus-1}
        values:
          - {id: gpus-1, spawner: {displayName: One}, spec: {resources: {limits: {%[2]s: "1"}}}}
          - {id: culled, spawner: {displayName: Culled, labels: [{key: culled, value: "true"}]}, spec: {resources: {limits: {%[2]s: "1"}}}}
          - {id: gpus-4, spawner: {displayName: Four}, spec: {resources: {limits: {%[2]s: "4"}, requests: {%[2]s: "4"}}}}
          - {id: gpus-8, spawner: {displayName: Eight}, spec: {resources: {limits: {%[2]s: "8"}}}}
`

func create(t *testing.T, format string, args ...any) {
	t.Helper()
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(format, args...))))
}

// team is a namespace with a quota of four GPUs, and the queue "gpus" that leads to it.
type team struct {
	*testing.T
	kind      kind
	namespace string
}

func newTeam(t *testing.T, k kind) team {
	t.Helper()
	m := team{T: t, kind: k, namespace: harness.Namespace(t)}
	create(t, `
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: %[1]s}
spec:
  namespaceSelector: {}
  preemption: {withinClusterQueue: LowerPriority}
  resourceGroups: [{coveredResources: [%[2]s], flavors: [{name: any, resources: [{name: %[2]s, nominalQuota: 4}]}]}]
`, m.namespace, gpu)
	m.addQueue("gpus")
	t.Cleanup(func() {
		if t.Failed() {
			for _, workload := range m.workloads() {
				t.Logf("Workload %s has the owners %v and the status %v", workload.GetName(), workload.GetOwnerReferences(), workload.Object["status"])
			}
		}
	})
	return m
}

func (m team) workloads() []unstructured.Unstructured {
	m.Helper()
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "WorkloadList"}}
	harness.Must(m, harness.Cluster.Client.List(context.Background(), list, client.InNamespace(m.namespace)))
	return list.Items
}

func (m team) addQueue(name string) {
	m.Helper()
	create(m.T, `{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {namespace: %[1]s, name: %[2]s}, spec: {clusterQueue: %[1]s}}`, m.namespace, name)
}

// awaitWorkloads waits until the namespace's Workloads are exactly those described, as in "gpus:4:admitted".
func (m team) awaitWorkloads(want string) {
	m.Helper()
	harness.Eventually(m, func() error {
		var found []string
		for _, item := range m.workloads() {
			var workload struct {
				Spec struct {
					QueueName string
					PodSets   []struct{ Template corev1.PodTemplateSpec }
				}
				Status struct{ Admission *struct{} }
			}
			text, err := item.MarshalJSON()
			harness.Must(m, err)
			harness.Must(m, json.Unmarshal(text, &workload))
			state := "waiting"
			if workload.Status.Admission != nil {
				state = "admitted"
			}
			found = append(found, fmt.Sprintf("%s:%d:%s", workload.Spec.QueueName, gpusOf(workload.Spec.PodSets[0].Template.Spec), state))
		}
		return harness.Expect(strings.Join(found, " ") == want, "the Workloads are %q, not %q", found, want)
	})
}

func gpusOf(pod corev1.PodSpec) int64 {
	limit := pod.Containers[0].Resources.Limits[gpu]
	return limit.Value()
}

// owner is a Notebook or a Workspace.
type owner struct {
	team
	object *unstructured.Unstructured
}

func inQueue(name string) string { return fmt.Sprintf("{%s: %s}", kueue.QueueLabel, name) }

func (m team) newOwner(name, labels string, gpus int, patches ...string) owner {
	m.Helper()
	objects, err := cluster.Decode(strings.NewReader(m.kind.manifest))
	harness.Must(m, err)
	object := objects[0]
	for _, patch := range append([]string{fmt.Sprintf(m.kind.labels, labels), fmt.Sprintf(m.kind.gpus, gpus)}, patches...) {
		var fields map[string]any
		harness.Must(m, yaml.Unmarshal([]byte(patch), &fields))
		merge(object.Object, fields)
	}
	object.SetNamespace(m.namespace)
	object.SetName(name)
	harness.Create(m, object)
	return owner{m, object}
}

func merge(into, from map[string]any) {
	for key, value := range from {
		inner, bothAreMaps := into[key].(map[string]any)
		if more, isMap := value.(map[string]any); bothAreMaps && isMap {
			merge(inner, more)
		} else {
			into[key] = value
		}
	}
}

func (o owner) patch(text string) {
	o.Helper()
	patch, err := yaml.YAMLToJSON([]byte(text))
	harness.Must(o, err)
	harness.Must(o, harness.Cluster.Client.Patch(o.Context(), o.object, client.RawPatch(types.MergePatchType, patch)))
}

func (o owner) setGPUs(count int)       { o.patch(fmt.Sprintf(o.kind.gpus, count)) }
func (o owner) setLabels(labels string) { o.patch(fmt.Sprintf(o.kind.labels, labels)) }
func (o owner) start()                  { o.patch(o.kind.start) }

func (o owner) pods() []corev1.Pod {
	o.Helper()
	var pods corev1.PodList
	harness.Must(o, harness.Cluster.Client.List(o.Context(), &pods, client.InNamespace(o.namespace), client.MatchingLabels{"statefulset": o.object.GetName()}))
	return pods.Items
}

func (o owner) stop() {
	o.Helper()
	o.patch(o.kind.stop)
	o.awaitStop()
}

// awaitStop returns once the owner says that it has stopped, and has no pod.
func (o owner) awaitStop() {
	o.Helper()
	harness.Eventually(o, func() error {
		pods, status := o.pods(), o.status()
		return harness.Expect(len(pods) == 0 && o.kind.stopped(status), "there are %d pods, and the status is %s", len(pods), status)
	})
}

func (o owner) status() string {
	o.Helper()
	harness.Must(o, harness.Cluster.Client.Get(o.Context(), client.ObjectKeyFromObject(o.object), o.object))
	text, err := json.Marshal(o.object.Object["status"])
	harness.Must(o, err)
	return string(text)
}

func (o owner) shows(text string) {
	o.Helper()
	harness.Eventually(o, func() error {
		status := o.status()
		return harness.Expect(strings.Contains(status, text), "%q is not in the status %s", text, status)
	})
}

func (o owner) readyPod(not ...types.UID) *corev1.Pod {
	o.Helper()
	return harness.ReadyPod(o, o.namespace, "statefulset", o.object.GetName(), not...)
}

func (o owner) checkNoFailure() {
	o.Helper()
	for _, event := range harness.Events(o, o.object) {
		if event.Reason == "StatefulSetFailed" {
			o.Errorf("there is a Warning: %s", event.Message)
		}
	}
}
