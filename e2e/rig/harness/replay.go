package harness

import (
	"encoding/json"
	"os"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RecordedNamespace is the namespace of every recording.
const RecordedNamespace = "team"

// Recording is what one of Kubeflow's controllers left in a cluster.
type Recording struct {
	// Settings are those that it ran with.
	Settings Mode
	Children []*unstructured.Unstructured

	before workloads
}

type workloads struct {
	templates map[string]corev1.PodTemplateSpec
	pods      map[string]types.UID
}

// Replay stores a recording, and returns once each workload that is not stopped has a ready Pod.
// A cluster can take each recording once.
func Replay(t testing.TB, path string) Recording {
	t.Helper()
	text, err := os.ReadFile(path)
	Must(t, err)
	var file struct {
		Env             map[string]string
		Given, Children []*unstructured.Unstructured
		Status          map[string]map[string]any
	}
	Must(t, json.Unmarshal(text, &file))
	Must(t, client.IgnoreAlreadyExists(Cluster.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: RecordedNamespace}})))
	emptyAtCleanup(t, RecordedNamespace)

	owners := map[[2]string]*unstructured.Unstructured{}
	for _, given := range file.Given {
		Create(t, given)
		owners[[2]string{given.GetKind(), given.GetName()}] = given
	}
	for _, child := range file.Children {
		references := child.GetOwnerReferences()
		owner := owners[[2]string{references[0].Kind, references[0].Name}]
		references[0].UID = owner.GetUID()
		child.SetOwnerReferences(references)
		Create(t, child)
		if status := file.Status[owner.GetName()]; status != nil && owner.Object["status"] == nil {
			owner.Object["status"] = status
			Must(t, Cluster.Client.Status().Update(t.Context(), owner))
		}
	}
	recording := Recording{Children: file.Children}
	for name, value := range file.Env {
		recording.Settings = append(recording.Settings, name+"="+value)
	}
	Eventually(t, func() (err error) {
		recording.before, err = readWorkloads(t)
		return err
	})
	return recording
}

// CheckUndisturbed fails the test if a pod template changed, or a workload or Pod came or went.
func (r Recording) CheckUndisturbed(t testing.TB) {
	t.Helper()
	now, err := readWorkloads(t)
	Must(t, err)
	if !equality.Semantic.DeepEqual(r.before.templates, now.templates) {
		t.Errorf("the pod templates changed:\n%s", diff.Diff(r.before.templates, now.templates))
	}
	if !equality.Semantic.DeepEqual(r.before.pods, now.pods) {
		t.Errorf("the Pods were %v, and are %v", r.before.pods, now.pods)
	}
}

// readWorkloads fails while a workload is not ready.
func readWorkloads(t testing.TB) (workloads, error) {
	t.Helper()
	var statefulSets appsv1.StatefulSetList
	var deployments appsv1.DeploymentList
	var pods corev1.PodList
	for _, list := range []client.ObjectList{&statefulSets, &deployments, &pods} {
		Must(t, Cluster.Client.List(t.Context(), list, client.InNamespace(RecordedNamespace)))
	}
	found := workloads{templates: map[string]corev1.PodTemplateSpec{}, pods: map[string]types.UID{}}
	var wanted, ready int32
	for _, s := range statefulSets.Items {
		found.templates["StatefulSet "+s.Name] = s.Spec.Template
		wanted, ready = wanted+*s.Spec.Replicas, ready+s.Status.ReadyReplicas
	}
	for _, d := range deployments.Items {
		found.templates["Deployment "+d.Name] = d.Spec.Template
		wanted, ready = wanted+*d.Spec.Replicas, ready+d.Status.ReadyReplicas
	}
	for _, pod := range pods.Items {
		found.pods[pod.Name] = pod.UID
	}
	return found, Expect(ready == wanted, "%d of %d Pods are ready", ready, wanted)
}
