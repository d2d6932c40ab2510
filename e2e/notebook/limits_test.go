package notebook_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

// A third of the shipped limit.
const memoryCapMiB = 170

// inflate adds about that many bytes to the Notebook's spec, as one long list.
func inflate(t *testing.T, namespace, name string, size int) {
	t.Helper()
	const toleration = `{"key":"a"},`
	patch := `{"spec": {"template": {"spec": {"tolerations": [` + strings.Repeat(toleration, size/len(toleration)) + `{"key":"b"}]}}}}`
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), newNotebook(namespace, name, ""), client.RawPatch(types.MergePatchType, []byte(patch))))
}

func createStopped(t *testing.T, namespace, name string) {
	t.Helper()
	notebook := newNotebook(namespace, name, harness.EchoImage)
	notebook.Annotations[stopAnnotation] = ""
	harness.Create(t, notebook)
}

func TestLargeNotebooksStayUnderAMemoryCap(t *testing.T) {
	namespace := harness.Namespace(t)
	create := func(name string, size int) *v1.Notebook {
		notebook := newNotebook(namespace, name, harness.EchoImage)
		notebook.Annotations[stopAnnotation] = ""
		notebook.Spec.Template.Spec.Containers[0].Args = slices.Repeat([]string{"a"}, size/len(`"a",`))
		harness.Create(t, notebook)
		return notebook
	}
	create("under", 120<<10)
	var over []*v1.Notebook
	for i := range 8 {
		over = append(over, create(fmt.Sprint("over", i), 600<<10))
	}
	controller := harness.Start(t, binary, harness.Sidecar)
	for _, notebook := range over {
		harness.AwaitWarning(t, notebook, "InvalidSpec", "over the limit of 128 KiB")
	}
	harness.Await[appsv1.StatefulSet](t, namespace, "under")
	controller.Settle(t)
	controller.CheckPeakMemory(t, memoryCapMiB)
}

func TestOnlyThePodOfANotebookThatIsTooLargeIsFrozen(t *testing.T) {
	controller := harness.Start(t, binary, harness.Sidecar)
	namespace := harness.Namespace(t)
	pod, route := serve(t, namespace, "lab"), "notebook-"+namespace+"-lab"
	serve(t, namespace, "idle")
	inflate(t, namespace, "lab", 130<<10)
	inflate(t, namespace, "idle", 130<<10)
	harness.AwaitWarning(t, harness.Await[v1.Notebook](t, namespace, "lab"), "InvalidSpec", "over the limit of 128 KiB")

	harness.Delete(t, harness.Await[istiov1.VirtualService](t, namespace, route))
	harness.Await[istiov1.VirtualService](t, namespace, route)
	harness.Await(t, namespace, "lab", hasReady(1), routeReady)
	harness.Must(t, controller.Stop())

	annotate(t, namespace, "idle", idleTimeAnnotation, "1s")
	silent := &serviceProxy{answers: map[string]http.HandlerFunc{"lab": http.NotFound, "idle": http.NotFound}}
	harness.Start(t, binary, harness.Neither, append(silent.start(t), "CULL_UNKNOWN=true", "CULL_IDLE_TIME=60")...)
	harness.AwaitGone[istiov1.VirtualService](t, namespace, route)
	harness.AwaitGone[corev1.Pod](t, namespace, "idle-0")
	checkSamePod(t, pod)
	stop(t, namespace, "lab")
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestASlowAPIServerGetsNoMoreRequestsAtOnceThanThereAreWorkers(t *testing.T) {
	const workers, namespaces = 2, 8
	for range namespaces {
		namespace := harness.Namespace(t)
		createStopped(t, namespace, "one")
		createStopped(t, namespace, "two")
	}
	var writing, written, excess atomic.Int64
	slow, err := harness.Cluster.Proxy(t.Context(), binary, func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method != http.MethodGet && path.Base(request.URL.Path) != "events" {
				if writing.Add(1) > workers+1 {
					excess.Add(1)
				}
				defer written.Add(1)
				defer writing.Add(-1)
			}
			if strings.Contains(request.URL.Path, "/namespaces/") {
				time.Sleep(400 * time.Millisecond)
			}
			return next.RoundTrip(request)
		})
	})
	harness.Must(t, err)
	harness.Start(t, binary, harness.Sidecar, slow, fmt.Sprint("MAX_CONCURRENT_RECONCILES=", workers))
	harness.Eventually(t, func() error { return harness.Expect(written.Load() >= 2*namespaces, "only %d writes", written.Load()) })
	if excess.Load() > 0 {
		t.Errorf("%d writes went beyond the workers and the one spare", excess.Load())
	}
}

func TestPodEventsAreRepeatedAfterALateCRD(t *testing.T) {
	const name = "notebooks.kubeflow.org"
	crd := harness.Await[apiextensionsv1.CustomResourceDefinition](t, "", name)
	harness.Delete(t, crd)
	harness.AwaitGone[apiextensionsv1.CustomResourceDefinition](t, "", name)
	crd.ObjectMeta = metav1.ObjectMeta{Name: name}
	install := func() {
		_, err := envtest.InstallCRDs(harness.Cluster.Config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{crd.DeepCopy()}, MaxTime: time.Minute})
		harness.Must(t, err)
	}
	t.Cleanup(func() {
		if harness.Cluster.Client.Get(context.Background(), client.ObjectKey{Name: name}, crd.DeepCopy()) != nil {
			install()
		}
	})
	// Discovery lists the kind for a while after its CRD has gone.
	harness.Eventually(t, func() error {
		fresh, err := client.New(harness.Cluster.Config, client.Options{})
		harness.Must(t, err)
		_, err = fresh.RESTMapper().RESTMapping(v1.GroupVersion.WithKind("Notebook").GroupKind())
		return harness.Expect(meta.IsNoMatchError(err), "discovery gives %v", err)
	})
	controller := harness.Start(t, binary, harness.Sidecar)
	harness.Eventually(t, func() error {
		return harness.Expect(strings.Contains(controller.Log(), "it should be installed before"), "it has not missed the CRD yet")
	})
	install()

	namespace := harness.Namespace(t)
	pod := serve(t, namespace, "lab")
	harness.Create(t, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: "pod"},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: namespace, Name: pod.Name},
		Type:           corev1.EventTypeNormal, Reason: "Pulled", Message: "the image", LastTimestamp: metav1.Now(),
	})
	awaitRepeated(t, namespace, "lab", "Reissued from pod/lab-0: the image")
}
