package notebook_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

func shows(t *testing.T, namespace, name, reason, text string) {
	t.Helper()
	harness.AwaitWarning(t, harness.Await(t, namespace, name, hasCondition("Reconciled", "False", reason)), reason, text)
}

func TestEachProblemShowsOnItsNotebookAndHarmsNoOther(t *testing.T) {
	namespace := harness.Namespace(t)
	base := "/notebook/" + namespace + "/"
	createRaw := func(name, rest string) {
		harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(
			fmt.Sprintf("{apiVersion: kubeflow.org/v1alpha1, kind: Notebook, metadata: {namespace: %s, name: %s}, %s}", namespace, name, rest))))
	}
	// These are stored before the start, where they could spoil the first list.
	createRaw("huge-port", "spec: {template: {spec: {containers: [{name: a, image: b, livenessProbe: {tcpSocket: {port: 99999999999}}}]}}}")
	createRaw("tiny-cpu", `spec: {template: {spec: {containers: [{name: a, image: b, resources: {limits: {cpu: "1e-999999999"}}}]}}}`)
	controller := harness.Start(t, binary, harness.Ambient)
	bystander := serve(t, namespace, "bystander")

	t.Run("a spec that does not fit the types", func(t *testing.T) {
		shows(t, namespace, "huge-port", "InvalidSpec", "99999999999")
		shows(t, namespace, "tiny-cpu", "InvalidSpec", "resources.limits.cpu")
	})

	t.Run("an empty spec", func(t *testing.T) {
		for name, rest := range map[string]string{"no-spec": "", "no-template": "spec: {}", "no-pod": "spec: {template: {}}"} {
			createRaw(name, rest)
			shows(t, namespace, name, "InvalidSpec", "spec.template.spec.containers")
		}
	})

	t.Run("a spec emptied later keeps its Pod, which can still be stopped", func(t *testing.T) {
		pod := serve(t, namespace, "emptied")
		harness.Edit(t, namespace, "emptied", func(notebook *v1.Notebook) { notebook.Spec = v1.NotebookSpec{} })
		shows(t, namespace, "emptied", "InvalidSpec", "containers")
		checkSamePod(t, pod)
		stop(t, namespace, "emptied")
	})

	t.Run("an empty list of ports is no problem", func(t *testing.T) {
		createRaw("no-ports", "spec: {template: {spec: {containers: [{name: a, image: b, ports: []}]}}}")
		harness.FetchEcho(t, base+"no-ports/", nil)
	})

	t.Run("a name that is too long", func(t *testing.T) {
		for _, name := range []string{strings.Repeat("a", 64), strings.Repeat("b.", 126) + "b"} {
			harness.Create(t, newNotebook(namespace, name, harness.EchoImage))
			shows(t, namespace, name, "NameTooLong", "metadata.name")
		}
	})

	t.Run("a pod that the API server refuses, until it is corrected", func(t *testing.T) {
		notebook := newNotebook(namespace, "refused", harness.EchoImage)
		notebook.Spec.Template.Spec.Containers[0].Name = "Not_A_Name"
		harness.Create(t, notebook)
		shows(t, namespace, "refused", "StatefulSetFailed", "Not_A_Name")
		if failed := controller.Metrics(t)[`notebook_create_failed_total{namespace="`+namespace+`"}`]; failed < 1 {
			t.Errorf("%v failures are counted", failed)
		}
		harness.Edit(t, namespace, "refused", func(notebook *v1.Notebook) { notebook.Spec.Template.Spec.Containers[0].Name = "server" })
		harness.Await(t, namespace, "refused", hasReady(1), lacksCondition("Reconciled"))
	})

	t.Run("bad annotations are left out of a working route", func(t *testing.T) {
		notebook := newNotebook(namespace, "annotated", harness.EchoImage)
		notebook.Annotations[rewriteAnnotation], notebook.Annotations[headersAnnotation] = "/../admin", `{"kubeflow-userid":"admin","X-Fine":"yes"}`
		harness.Create(t, notebook)
		shows(t, namespace, "annotated", "InvalidAnnotation", "kubeflow-userid")
		shows(t, namespace, "annotated", "InvalidAnnotation", rewriteAnnotation)
		echo := harness.FetchEcho(t, base+"annotated/", http.Header{"Kubeflow-Userid": {"me"}})
		if echo.URI != base+"annotated/" || echo.Header.Get("Kubeflow-Userid") != "me" || echo.Header.Get("X-Fine") != "yes" {
			t.Errorf("it arrives as %+v", echo)
		}
	})

	t.Run("a header that an HTTPRoute cannot express", func(t *testing.T) {
		notebook := newNotebook(namespace, "percent", harness.EchoImage)
		notebook.Annotations[headersAnnotation] = `{"X-A":"%REQ(cookie)%","X-B":"b"}`
		harness.Create(t, notebook)
		shows(t, namespace, "percent", "InvalidAnnotation", "headers.set[x-a]")
		if echo := harness.FetchEcho(t, base+"percent/", nil); echo.Header["X-A"] != nil || echo.Header.Get("X-B") != "b" {
			t.Errorf("it arrives as %+v", echo)
		}
	})

	t.Run("the owner's NB_PREFIX", func(t *testing.T) {
		notebook := newNotebook(namespace, "prefixed", harness.EchoImage)
		notebook.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "NB_PREFIX", Value: "/mine"}}
		harness.Create(t, notebook)
		shows(t, namespace, "prefixed", "PrefixMismatch", "env[0]")
	})

	t.Run("child names that are taken", func(t *testing.T) {
		service := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "taken"},
			Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": "taken"}, Ports: []corev1.ServicePort{{Port: 6006}}},
		}
		database := statefulSet(namespace, "taken", map[string]string{"app": "database"})
		notebook := newNotebook(namespace, "taken", harness.EchoImage)
		harness.Create(t, service, database, notebook)
		harness.AwaitWarning(t, notebook, "NameTaken", "Service taken")
		harness.AwaitWarning(t, notebook, "NameTaken", "StatefulSet taken")
		if pod := readyPod(t, namespace, "taken"); harness.FetchEcho(t, base+"taken/", nil).Pod != pod.Name || pod.Name == "taken-0" {
			t.Errorf("the URL does not lead to %s", pod.Name)
		}
		for _, write := range controller.Writes(t, namespace) {
			if write.ObjectRef.Name == "taken" && write.ObjectRef.Resource != "notebooks" && write.ResponseStatus.Code != http.StatusConflict {
				t.Errorf("another's object was written: %s", write)
			}
		}
	})

	checkSamePod(t, bystander)
	harness.Await(t, namespace, "bystander", routeReady, lacksCondition("Reconciled"))
}

func statefulSet(namespace, name string, labels map[string]string) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: harness.EchoImage}}},
			},
		},
	}
}

func TestOwnersThatComeAndGo(t *testing.T) {
	namespace := harness.Namespace(t)
	long := newNotebook(namespace, strings.Repeat("l", 60), harness.EchoImage)
	harness.Create(t, long)
	podless := statefulSet(namespace, long.Name, map[string]string{"statefulset": long.Name})
	podless.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(long, v1.GroupVersion.WithKind("Notebook"))}
	harness.Create(t, podless)
	harness.Start(t, binary, harness.Sidecar)

	t.Run("a StatefulSet whose name allows no Pod is replaced", func(t *testing.T) {
		readyPod(t, namespace, long.Name)
		harness.AwaitGone[appsv1.StatefulSet](t, namespace, long.Name)
	})

	t.Run("orphans are adopted without a restart", func(t *testing.T) {
		pod := serve(t, namespace, "orphan")
		harness.Delete(t, newNotebook(namespace, "orphan", ""), client.PropagationPolicy(metav1.DeletePropagationOrphan))
		harness.AwaitGone[v1.Notebook](t, namespace, "orphan")
		serve(t, namespace, "orphan")
		notebook := harness.Await[v1.Notebook](t, namespace, "orphan", routeReady)
		if !metav1.IsControlledBy(harness.Await[corev1.Service](t, namespace, "orphan"), notebook) ||
			!metav1.IsControlledBy(harness.Await[appsv1.StatefulSet](t, namespace, "orphan"), notebook) {
			t.Error("the orphans have no new owner")
		}
		checkSamePod(t, pod)
	})

	t.Run("a Notebook recreated at once gets the same names", func(t *testing.T) {
		pod := serve(t, namespace, "again")
		harness.Delete(t, newNotebook(namespace, "again", ""))
		harness.Create(t, newNotebook(namespace, "again", harness.EchoImage))
		if next := readyPod(t, namespace, "again", pod.UID); next.Name != "again-0" {
			t.Errorf("its Pod is %s", next.Name)
		}
	})

	t.Run("a deletion in the foreground ends", func(t *testing.T) {
		serve(t, namespace, "leaving")
		harness.Delete(t, newNotebook(namespace, "leaving", ""), client.PropagationPolicy(metav1.DeletePropagationForeground))
		harness.AwaitGone[v1.Notebook](t, namespace, "leaving")
		if harness.Exists[corev1.Service](t, namespace, "leaving") || harness.Exists[appsv1.StatefulSet](t, namespace, "leaving") {
			t.Error("a child outlives it")
		}
	})
}
