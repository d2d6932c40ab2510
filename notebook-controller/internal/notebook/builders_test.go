package notebook

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func lab() *v1beta1.Notebook {
	notebook := &v1beta1.Notebook{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "lab"}}
	notebook.Spec.Template.Spec.Containers = []corev1.Container{{Name: "server", Image: "lab:1"}, {Name: "helper", Image: "helper:1"}}
	return notebook
}

type warnings []string

func (w *warnings) add(reason, message string) { *w = append(*w, reason+": "+message) }

func TestTemplateOfAPlainNotebook(t *testing.T) {
	notebook := lab()
	notebook.Labels = map[string]string{"app": "lab", "statefulset": "other", "notebook-name": "other", "notebooks.kubeflow.org/workspace-name": "lab"}
	notebook.Annotations = map[string]string{
		"cost-centre": "42", v1.StopAnnotation: "", "kubectl.kubernetes.io/last-applied-configuration": "{}", "notebooks.kubeflow.org/creator": "a",
	}
	notebook.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{}
	before := notebook.DeepCopy()

	want := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      map[string]string{"app": "lab", "statefulset": "lab", "notebook-name": "lab"},
			Annotations: map[string]string{"cost-centre": "42"},
		},
		Spec: corev1.PodSpec{
			SecurityContext: &corev1.PodSecurityContext{FSGroup: new(int64(100))},
			Containers: []corev1.Container{{
				Name: "server", Image: "lab:1", WorkingDir: "/home/jovyan",
				Ports: []corev1.ContainerPort{{Name: "notebook-port", ContainerPort: 8888, Protocol: "TCP"}},
				Env:   []corev1.EnvVar{{Name: "NB_PREFIX", Value: "/notebook/team/lab"}},
			}, {Name: "helper", Image: "helper:1"}},
		},
	}
	var warned warnings
	if diff := cmp.Diff(want, desiredServer(notebook, true, warned.add).Template); diff != "" || len(warned) > 0 {
		t.Errorf("%s%q", diff, warned)
	}
	if diff := cmp.Diff(before.ObjectMeta, notebook.ObjectMeta) + cmp.Diff(before.Spec.Template, notebook.Spec.Template); diff != "" {
		t.Errorf("the Notebook itself changed:\n%s", diff)
	}
	if podSpec(notebook, false, warned.add).SecurityContext != nil {
		t.Error("fsGroup is set with ADD_FSGROUP off")
	}
}

func TestTheOwnersValuesStay(t *testing.T) {
	for prefix, warns := range map[string]bool{"/notebook/team/lab": false, "/notebook/team/lab/": false, "/mine": true} {
		notebook := lab()
		spec := &notebook.Spec.Template.Spec
		spec.SecurityContext = &corev1.PodSecurityContext{}
		spec.Containers[0].WorkingDir, spec.Containers[0].Ports = "/work", []corev1.ContainerPort{{ContainerPort: 8787}}
		spec.Containers[0].Env = []corev1.EnvVar{{Name: "NB_PREFIX", Value: prefix}, {Name: "A", Value: "b"}}
		var warned warnings
		if diff := cmp.Diff(*spec, podSpec(notebook, true, warned.add)); diff != "" || (len(warned) > 0) != warns {
			t.Errorf("NB_PREFIX=%s: %s%q", prefix, diff, warned)
		}
	}
}

func TestTheServiceFollowsTheLiveTemplate(t *testing.T) {
	service := desiredService(lab(), &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"notebook-name": "overridden"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{ContainerPort: 8787}}}}},
	})
	if !maps.Equal(service.Selector, map[string]string{"statefulset": "lab", "notebook-name": "overridden"}) ||
		service.Ports[0].Name != "http-lab" || service.Ports[0].Port != 80 || service.Ports[0].TargetPort.IntVal != 8787 {
		t.Errorf("got %+v", service)
	}
}

func TestRoutingAnnotations(t *testing.T) {
	many := map[string]string{}
	for i := range maxAnnotatedHeaders + 1 {
		many[fmt.Sprint("x-", i)] = "v"
	}
	manyText, _ := json.Marshal(many)
	for name, test := range map[string]struct {
		rewrite, headers string
		wantRewrite      string
		wantHeaders      map[string]string
		wantWarning      string
	}{
		"none":                 {},
		"blank":                {rewrite: " ", headers: "\n"},
		"null":                 {headers: "null"},
		"RStudio's":            {" /\r\n", ` {"X-Root":"/a/"}` + "\r\n", "/", map[string]string{"X-Root": "/a/"}, ""},
		"a relative rewrite":   {rewrite: "lab", wantWarning: `http-rewrite-uri: rewrite: Invalid value: "lab": must start with "/"`},
		"a rewrite with query": {rewrite: "/?a=b", wantWarning: "may hold only"},
		"not JSON":             {rewrite: "/", headers: "X-A: b", wantRewrite: "/", wantWarning: "must be a JSON object of strings"},
		"a number":             {headers: `{"X-A":1}`, wantWarning: "must be a JSON object of strings"},
		"the identity":         {headers: `{"Kubeflow-UserID":"a","X-A":"b"}`, wantHeaders: map[string]string{"X-A": "b"}, wantWarning: "cannot change the header kubeflow-userid"},
		"a line break":         {headers: `{"X-A":"b\r\nX-B: c"}`, wantWarning: "control characters"},
		"too many":             {headers: string(manyText), wantWarning: "the limit is 64"},
		"too large":            {headers: strings.Repeat("[", maxHeadersAnnotationSize+1), wantWarning: "the limit is 32768"},
	} {
		notebook := lab()
		notebook.Annotations = map[string]string{rewriteAnnotation: test.rewrite, headersAnnotation: test.headers}
		var warned warnings
		want := routing.Route{Name: "notebook-team-lab", Rules: []routing.Rule{{
			Prefix: "/notebook/team/lab/", Port: 80, Rewrite: test.wantRewrite, Headers: routing.Headers{Set: test.wantHeaders},
		}}}
		if diff := cmp.Diff(want, desiredRoute(notebook, routing.DefaultSettings(), warned.add)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if all := strings.Join(warned, "\n"); !strings.Contains(all, test.wantWarning) || (all == "") != (test.wantWarning == "") {
			t.Errorf("%s: warned of %q", name, warned)
		}
	}
}

func TestStatusIsReadableByTheWebAppAndStable(t *testing.T) {
	waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
	running := workload.Running{Pod: &corev1.Pod{
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "istio-proxy"}, {Name: "server"}, {Name: "helper"}}},
		Status: corev1.PodStatus{
			Conditions:        []corev1.PodCondition{{Type: "Ready", Status: "False", Reason: "ContainersNotReady"}, {Type: "PodScheduled", Status: "True"}},
			ContainerStatuses: []corev1.ContainerStatus{{Name: "helper"}, {Name: "istio-proxy"}, {Name: "server", State: waiting}},
		},
	}}
	notebook, now := lab(), metav1.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	notebook.Status = desiredStatus(notebook, routed(running), now.Time)
	want := v1.NotebookStatus{ContainerState: waiting, Conditions: []v1.NotebookCondition{
		{Type: "Ready", Status: "False", Reason: "ContainersNotReady", Message: "ContainersNotReady", LastProbeTime: now, LastTransitionTime: now},
		{Type: "PodScheduled", Status: "True", LastProbeTime: now, LastTransitionTime: now},
		{Type: "RouteReady", Status: "True", LastProbeTime: now, LastTransitionTime: now},
	}}
	if diff := cmp.Diff(want, notebook.Status); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(want, desiredStatus(notebook, routed(running), now.Add(time.Hour))); diff != "" {
		t.Errorf("an hour later:\n%s", diff)
	}

	running.Pod.Spec.Containers[2].Name, running.Pod.Status.ContainerStatuses[0].Name = "lab", "lab"
	if got := desiredStatus(notebook, routed(running), now.Time).ContainerState; got.Waiting != nil {
		t.Error("the container named like the Notebook is not preferred")
	}
}
