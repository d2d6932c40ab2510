package viewers_test

import (
	"net/http"
	"strings"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/placement"
	viewerv1 "github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
)

func TestPVCViewer(t *testing.T) {
	controller := harness.Start(t, viewers, harness.Both)
	serve := func(t *testing.T) (*viewerv1.PVCViewer, *corev1.Pod) {
		t.Helper()
		viewer := newViewer(namespaceWithClaim(t), "data")
		harness.Create(t, viewer)
		return harness.Await(t, viewer.Namespace, "data", viewerReady, viewerRouted), harness.ReadyPod(t, viewer.Namespace, viewerLabel, "data")
	}

	t.Run("the route follows networking, and goes with it", func(t *testing.T) {
		viewer, pod := serve(t)
		namespace, path := viewer.Namespace, "/pvcviewer/"+viewer.Namespace+"/data/"
		harness.Edit(t, namespace, "data", func(v *viewerv1.PVCViewer) {
			v.Spec.Networking = viewerv1.Networking{TargetPort: intstr.FromString("8080"), BasePrefix: " /pvcviewer/ "}
		})
		harness.Await(t, namespace, "data", viewerAt(path))
		if echo := awaitEchoFrom(t, path+"file", pod); echo.URI != path+"file" {
			t.Errorf("without a rewrite the pod sees %s", echo.URI)
		}
		harness.Fetch(t, "/pvcviewers/"+namespace+"/data/", nil, http.StatusNotFound)

		// This is how Kubeflow's webhook stores an omitted block.
		off := `[{"op":"replace","path":"/spec/networking","value":{"basePrefix":"","targetPort":0}}]`
		harness.Must(t, harness.Cluster.Client.Patch(t.Context(), viewer, client.RawPatch(types.JSONPatchType, []byte(off))))
		harness.Await(t, namespace, "data", viewerReady, viewerAt(""))
		awaitUnreachable(t, namespace, "pvcviewer-data")
		if now := harness.ReadyPod(t, namespace, viewerLabel, "data"); now.UID != pod.UID {
			t.Error("the pod was restarted")
		}
	})

	t.Run("a rollout restart stays, through a new pod spec with its own affinity", func(t *testing.T) {
		viewer, pod := serve(t)
		namespace := viewer.Namespace
		harness.Edit(t, namespace, "pvcviewer-data", restartRollout)
		pod = harness.ReadyPod(t, namespace, viewerLabel, "data", pod.UID)

		useClaim(t, namespace, "holder", "node-a", corev1.PodRunning)
		harness.Edit(t, namespace, "data", func(v *viewerv1.PVCViewer) {
			v.Spec.PodSpec.Affinity = placement.Steer(nil, placement.Target{Node: "chosen"})
		})
		pod = harness.ReadyPod(t, namespace, viewerLabel, "data", pod.UID)
		if want := placement.Steer(placement.Steer(nil, placement.Target{Node: "chosen"}), placement.Target{Node: "node-a"}); !equality.Semantic.DeepEqual(pod.Spec.Affinity, want) ||
			pod.Annotations["kubectl.kubernetes.io/restartedAt"] == "" {
			t.Errorf("the new pod has %v and %v", pod.Spec.Affinity, pod.Annotations)
		}
		harness.Await(t, namespace, "data", viewerReady, viewerHas("Progressing", "True", "NewReplicaSetAvailable"), func(v *viewerv1.PVCViewer) error {
			return harness.Expect(len(v.Status.Conditions) == 3, "it has more than Available, Progressing and RouteReady: %+v", v.Status.Conditions)
		})
		checkQuiet(t, controller, viewer)
	})

	t.Run("scaled to zero it stays so, and is not ready", func(t *testing.T) {
		viewer, _ := serve(t)
		harness.Edit(t, viewer.Namespace, "pvcviewer-data", func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })
		harness.Await(t, viewer.Namespace, "data", func(v *viewerv1.PVCViewer) error { return harness.Expect(!v.Status.Ready, "it is ready") })
		controller.Settle(t)
		if replicas := *harness.Await[appsv1.Deployment](t, viewer.Namespace, "pvcviewer-data").Spec.Replicas; replicas != 0 {
			t.Errorf("it has %d replicas", replicas)
		}
	})

	t.Run("a Deployment that is rejected still leaves a status", func(t *testing.T) {
		viewer := newViewer(namespaceWithClaim(t), "data")
		viewer.Spec.PodSpec.Containers[0].Name = "Not A Name"
		harness.Create(t, viewer)
		harness.Await(t, viewer.Namespace, "data", viewerHas("Reconciled", "False", "DeploymentFailed"))
		harness.AwaitWarning(t, viewer, "DeploymentFailed", "containers[0].name")
		awaitUnreachable(t, viewer.Namespace, "pvcviewer-data")
	})
}

func awaitUnreachable(t *testing.T, namespace, child string) {
	t.Helper()
	harness.AwaitGone[istiov1.VirtualService](t, namespace, child)
	harness.AwaitGone[gatewayv1.HTTPRoute](t, namespace, child)
	harness.AwaitGone[corev1.Service](t, namespace, child)
}

func TestPVCViewersThatWereAdmittedUnderOtherRules(t *testing.T) {
	namespace := namespaceWithClaim(t)
	shadow, sloppy, placed := newViewer(namespace, "shadow"), newViewer(namespace, "sloppy"), newViewer(namespace, "data")
	shadow.Spec.Networking.BasePrefix = "/notebook"
	sloppy.Spec.Networking.Timeout = "soon"
	placed.Spec.PodSpec.Affinity = placement.Steer(nil, placement.Target{Node: "chosen"})
	lenient := harness.Start(t, viewers, harness.Both, noWebhooks, "ALLOWED_BASE_PREFIXES=/pvcviewers, /notebook/")
	harness.Create(t, shadow, sloppy)
	harness.Fetch(t, "/notebook/"+namespace+"/shadow/", nil, http.StatusOK)
	harness.Must(t, lenient.Stop())
	discarded := asKubeflowLeftIt(t, placed, "pvcviewers.json", "pvcviewer-data")
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(`{apiVersion: kubeflow.org/v1alpha1, kind: PVCViewer,
		metadata: {name: unreadable, namespace: `+namespace+`}, spec: {pvc: data, networking: {targetPort: 99999999999}}}`)))
	harness.Start(t, viewers, harness.Both)

	t.Run("a prefix outside the allow-list loses its route", func(t *testing.T) {
		harness.Await(t, namespace, "shadow", viewerUnreachable, viewerHas("RouteReady", "False", "PrefixNotAllowed"), viewerAt(""))
		harness.AwaitWarning(t, shadow, "RouteRefused", "spec.networking.basePrefix")
		awaitUnreachable(t, namespace, "pvcviewer-shadow")
		harness.Fetch(t, "/notebook/"+namespace+"/shadow/", nil, http.StatusNotFound)
	})
	t.Run("a bad timeout is left out and reported", func(t *testing.T) {
		harness.Await(t, namespace, "sloppy", viewerReady, viewerRouted, viewerHas("Reconciled", "False", "InvalidNetworking"))
		harness.AwaitWarning(t, sloppy, "InvalidNetworking", "spec.networking.timeout")
	})
	t.Run("an affinity that Kubeflow discarded restarts nothing", func(t *testing.T) {
		harness.Await(t, namespace, "data", viewerReady, viewerRouted)
		checkNotRolled(t, discarded)
	})
	t.Run("one that cannot be decoded is reported", func(t *testing.T) {
		harness.AwaitWarning(t, harness.Await(t, namespace, "unreadable", viewerHas("Reconciled", "False", "InvalidSpec")), "InvalidSpec", "targetPort")
	})
	t.Run("they can be edited, but not given a new fault", func(t *testing.T) {
		edited := harness.Edit(t, namespace, "shadow", func(v *viewerv1.PVCViewer) { v.Spec.Networking.Timeout = "1m" })
		patch := client.MergeFrom(edited.DeepCopy())
		edited.Spec.Networking.BasePrefix = "/pipeline"
		checkRefused(t, harness.Cluster.Client.Patch(t.Context(), edited, patch), "spec.networking.basePrefix")
	})
	t.Run("they can be deleted in the foreground", func(t *testing.T) {
		for _, name := range []string{"shadow", "sloppy", "unreadable"} {
			harness.Delete(t, &viewerv1.PVCViewer{ObjectMeta: named(namespace, name)}, client.PropagationPolicy(metav1.DeletePropagationForeground))
			harness.AwaitGone[viewerv1.PVCViewer](t, namespace, name)
		}
	})
}
