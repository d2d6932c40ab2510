package faults_test

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

type object = *unstructured.Unstructured

// ownerKind says how to edit and read one kind of owner. The edits are merge patches, in which # is a
// number that only grows. It reaches the pod as "edition-#" and the route as "path-#", so that both
// show which edit they come from.
type ownerKind struct {
	apiVersion, name, controller string
	// children are those besides the Service, the routes and the policies. The first is the workload.
	children []string
	// childName is a pattern for the usual names of the children, apart from the policies.
	childName string
	// A new owner is base with editPod applied. The other edits are empty if the kind has none.
	base, editPod, editRoute, stop, start string
	// running and stopped are parts of the status as JSON, and troubled is part of no sound status.
	running, stopped []string
	troubled         string
	// staleStatus is a patch that puts back the status of a pod that was still starting.
	staleStatus string
}

const (
	routeReady = `"status":"True","type":"RouteReady"`
	editLabel  = `{"metadata": {"labels": {"team": "team-#"}}}`
)

var ownerKinds = []*ownerKind{{
	apiVersion: "kubeflow.org/v1", name: "Notebook", controller: "notebook-controller", children: []string{"StatefulSet"},
	childName: `^(notebook-NAMESPACE-)?OWNER$`,
	base:      `{}`,
	editPod:   `{"spec": {"template": {"spec": {"containers": [{"name": "server", "image": "example.test/echo:1", "args": ["edition-#"]}]}}}}`,
	editRoute: `{"metadata": {"annotations": {"notebooks.kubeflow.org/http-rewrite-uri": "/path-#/"}}}`,
	stop:      `{"metadata": {"annotations": {"` + notebookv1.StopAnnotation + `": "now"}}}`,
	start:     `{"metadata": {"annotations": {"` + notebookv1.StopAnnotation + `": null}}}`,
	running:   []string{`"readyReplicas":1`, `"running"`, routeReady}, stopped: []string{`"readyReplicas":0`, `"containerState":{}`, routeReady},
	troubled: `"Reconciled"`, staleStatus: `{"status": {"readyReplicas": 0}}`,
}, {
	apiVersion: "tensorboard.kubeflow.org/v1alpha1", name: "Tensorboard", controller: "tensorboard-controller", children: []string{"Deployment"},
	childName: `^OWNER$`,
	base:      `{}`,
	editPod:   `{"spec": {"logspath": "s3://bucket/edition-#"}}`,
	running:   []string{`"readyReplicas":1`, `"deploymentState":"Available"`}, troubled: `},{`, // a second condition
	staleStatus: `{"status": {"readyReplicas": 0}}`,
}, {
	apiVersion: "kubeflow.org/v1alpha1", name: "PVCViewer", controller: "pvcviewer-controller", children: []string{"Deployment"},
	childName: `^pvcviewer-OWNER$`,
	base: `{"spec": {"pvc": "data", "rwoScheduling": false, "networking": {"targetPort": 8080, "basePrefix": "/pvcviewers"},
		"podSpec": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}}}`,
	editPod:   `{"spec": {"podSpec": {"containers": [{"name": "server", "image": "example.test/echo:1", "args": ["edition-#"]}]}}}`,
	editRoute: `{"spec": {"networking": {"rewrite": "/path-#/"}}}`,
	running:   []string{`"ready":true`, routeReady}, troubled: `"Reconciled"`,
	staleStatus: `{"status": {"ready": false}}`,
}, {
	apiVersion: "kubeflow.org/v1beta1", name: "Workspace", controller: "workspaces-controller",
	children:  []string{"StatefulSet", "ServiceAccount", "RoleBinding"},
	childName: `^ws-OWNER(-[0-9a-f]{8})?$`,
	base:      `{"spec": {"kind": "echo", "podTemplate": {"volumes": {}, "options": {"imageConfig": "standard", "podConfig": "small"}}}}`,
	editPod:   `{"spec": {"podTemplate": {"podMetadata": {"labels": {"edit": "edition-#"}}}}}`,
	stop:      `{"spec": {"paused": true}}`, start: `{"spec": {"paused": false}}`,
	running: []string{`"state":"Running"`}, stopped: []string{`"state":"Paused"`}, troubled: `; `, // a problem after the state's message
	staleStatus: `{"status": {"state": "Pending"}}`,
}}

// ownerKindOf returns nil for an object that is no owner.
func ownerKindOf(o object) *ownerKind {
	for _, kind := range ownerKinds {
		if kind.name == o.GetKind() {
			return kind
		}
	}
	return nil
}

func isStopped(owner object) bool {
	_, annotated := owner.GetAnnotations()[notebookv1.StopAnnotation]
	return annotated || field(owner, "spec.paused") == "true"
}

func isRoute(o object) bool { return o.GetKind() == "VirtualService" || o.GetKind() == "HTTPRoute" }

func isWorkload(o object) bool { return o.GetKind() == "StatefulSet" || o.GetKind() == "Deployment" }

func describe(o object) string { return o.GetKind() + " " + o.GetNamespace() + "/" + o.GetName() }

// field returns a field as JSON, which is "null" if it is missing.
func field(o object, path string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, strings.Split(path, ".")...)
	text, _ := json.Marshal(value)
	return string(text)
}

var editionMark, pathMark = regexp.MustCompile(`edition-(\d+)`), regexp.MustCompile(`path-(\d+)`)

// marked returns the number of the edit that the object comes from, or 0.
func marked(o object, mark *regexp.Regexp) (number int) {
	if found := mark.FindStringSubmatch(field(o, "spec") + field(o, "metadata.labels") + field(o, "metadata.annotations")); found != nil {
		number, _ = strconv.Atoi(found[1])
	}
	return number
}
