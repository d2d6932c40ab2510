package notebook_test

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

func TestANewNotebookCostsFourWritesUntilItsPodAppears(t *testing.T) {
	controller := harness.Start(t, binary, harness.Sidecar)
	namespace := harness.Namespace(t)
	const count = 20
	for i := range count {
		// This Pod gets no status, so nothing is written on its account.
		harness.Create(t, newNotebook(namespace, "lab"+strconv.Itoa(i), harness.ManualImage))
	}
	for i := range count {
		harness.Await[corev1.Pod](t, namespace, "lab"+strconv.Itoa(i)+"-0")
	}
	controller.Settle(t)
	writes := slices.DeleteFunc(controller.Writes(t, namespace), func(write cluster.Request) bool { return write.ObjectRef.Resource == "events" })
	for i := range count {
		// The only event repeats the news that the Pod has appeared.
		if events := repeated(t, namespace, "lab"+strconv.Itoa(i), ""); len(events) > 1 || len(events) == 1 && events[0].Reason != "SuccessfulCreate" {
			t.Errorf("its events are %+v", events)
		}
	}
	if len(writes) != 4*count {
		t.Errorf("%d writes for %d Notebooks: %v", len(writes), count, writes)
	}
}

// withDefaults has many fields that the API server fills in or respells.
func withDefaults(namespace, name, image string) *v1.Notebook {
	notebook := newNotebook(namespace, name, image)
	notebook.Annotations[rewriteAnnotation], notebook.Annotations[headersAnnotation] = "/", `{"X-A":"b"}`
	spec := &notebook.Spec.Template.Spec
	spec.ServiceAccountName = "default-editor"
	spec.Volumes = []corev1.Volume{{Name: "token", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "token"}}}, {Name: "scratch"}}
	server := &spec.Containers[0]
	server.Resources.Limits = corev1.ResourceList{"memory": resource.MustParse("1.2Gi"), "cpu": resource.MustParse("0.5")}
	server.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(8888)}}}
	server.Env = []corev1.EnvVar{
		{Name: "POD", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}},
		{Name: "TWICE", Value: "1"}, {Name: "TWICE", Value: "2"},
	}
	return notebook
}

func TestNothingIsWrittenAtRestOrAfterARestart(t *testing.T) {
	for name, mode := range harness.Modes {
		t.Run(name, func(t *testing.T) {
			controller := harness.Start(t, binary, mode)
			namespace := harness.Namespace(t)
			stopped, flawed := withDefaults(namespace, "stopped", harness.EchoImage), newNotebook(namespace, "flawed", harness.EchoImage)
			stopped.Annotations[stopAnnotation], flawed.Annotations[headersAnnotation] = "", "{"
			harness.Create(t, withDefaults(namespace, "lab", harness.EchoImage), withDefaults(namespace, "stuck", harness.MissingImage), stopped, flawed)
			readyPod(t, namespace, "lab")
			readyPod(t, namespace, "flawed")
			harness.Await(t, namespace, "stuck", hasCondition("Ready", "False", "ImagePullBackOff"))
			names := []string{"lab", "stuck", "stopped", "flawed"}
			for _, name := range names {
				harness.Await(t, namespace, name, routeReady)
			}
			harness.AwaitWarning(t, flawed, "InvalidAnnotation", "JSON")
			for _, name := range []string{"lab", "stuck", "flawed"} {
				awaitRepeated(t, namespace, name, "Reissued from statefulset/")
			}

			before := len(controller.Writes(t, namespace))
			reconciles := controller.Metrics(t).Sum("controller_runtime_reconcile_total")
			for _, name := range names {
				annotate(t, namespace, name, "notebooks.kubeflow.org/poked", "yes")
			}
			harness.Eventually(t, func() error {
				return harness.Expect(controller.Metrics(t).Sum("controller_runtime_reconcile_total") >= reconciles+4, "not reconciled again")
			})
			if writes := controller.Writes(t, namespace)[before:]; len(writes) > 0 {
				t.Errorf("at rest: %v", writes)
			}
			harness.Must(t, controller.Stop())
			if writes := harness.Start(t, binary, mode).Writes(t, namespace); len(writes) > 0 {
				t.Errorf("after a restart: %v", writes)
			}
		})
	}
}

func TestChildrenAreRepairedAndOthersKeysStay(t *testing.T) {
	harness.Start(t, binary, harness.Both)
	namespace := harness.Namespace(t)
	serve(t, namespace, "lab")
	route := "notebook-" + namespace + "-lab"

	checkRepair(t, namespace, "lab",
		func(s *corev1.Service) {
			s.Spec.Type, s.Spec.Selector, s.Spec.Ports[0].Port = corev1.ServiceTypeNodePort, map[string]string{"a": "b"}, 81
		},
		func(s *corev1.Service) bool {
			return s.Spec.Type == corev1.ServiceTypeClusterIP && s.Spec.Ports[0].Port == 80 &&
				maps.Equal(s.Spec.Selector, map[string]string{"statefulset": "lab", "notebook-name": "lab"})
		})
	checkRepair(t, namespace, route,
		func(v *istiov1.VirtualService) { v.Spec.Http = v.Spec.Http[1:] },
		func(v *istiov1.VirtualService) bool { return len(v.Spec.Http) == 2 })
	checkRepair(t, namespace, route,
		func(r *gatewayv1.HTTPRoute) { r.Spec.Hostnames = []gatewayv1.Hostname{"other.example"} },
		func(r *gatewayv1.HTTPRoute) bool { return len(r.Spec.Hostnames) == 0 })
	checkRepair(t, namespace, "lab",
		func(s *appsv1.StatefulSet) {
			s.Spec.Replicas, s.Spec.Template.Spec.Containers[0].Image = new(int32(2)), harness.MissingImage
		},
		func(s *appsv1.StatefulSet) bool {
			return *s.Spec.Replicas == 1 && s.Spec.Template.Spec.Containers[0].Image == harness.EchoImage
		})
	harness.FetchEcho(t, "/notebook/"+namespace+"/lab/", nil)
}

// checkRepair edits a child, strips our label, strips its owner, and deletes it, in turn.
func checkRepair[T any, P interface {
	*T
	client.Object
}](t *testing.T, namespace, name string, damage func(P), intact func(P) bool,
) {
	t.Helper()
	repaired := func(child P) error {
		return harness.Expect(intact(child) && child.GetLabels()[owned.OwnerKindLabel] != "" && metav1.GetControllerOf(child) != nil, "it is not repaired: %+v", child)
	}
	harness.Edit(t, namespace, name, func(child P) {
		damage(child)
		child.GetLabels()["policy.example/seen"] = "yes"
		child.SetAnnotations(labels.Merge(child.GetAnnotations(), labels.Set{"policy.example/note": "kept"}))
	})
	harness.Await(t, namespace, name, repaired)
	harness.Edit(t, namespace, name, func(child P) { delete(child.GetLabels(), owned.OwnerKindLabel) })
	harness.Await(t, namespace, name, repaired)
	harness.Edit(t, namespace, name, func(child P) { child.SetOwnerReferences(nil) })
	child := harness.Await(t, namespace, name, repaired)
	if child.GetLabels()["policy.example/seen"] != "yes" || child.GetAnnotations()["policy.example/note"] != "kept" {
		t.Errorf("%T lost another writer's keys: %v %v", child, child.GetLabels(), child.GetAnnotations())
	}
	harness.Delete(t, child)
	harness.Await(t, namespace, name, repaired, func(next P) error { return harness.Expect(next.GetUID() != child.GetUID(), "it is not recreated") })
}
