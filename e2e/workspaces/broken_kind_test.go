package workspaces_test

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// Admission refuses all of these, so they arise only where it is off or was.
func TestABrokenKindStopsNothingElse(t *testing.T) {
	harness.Start(t, binary, harness.Ambient, noWebhooks)
	// Its idle time passes while the others run.
	culling := createKind(t)
	idle := await(t, create(t, culling, answering(longAgo)), isRunning)
	edit(t, culling, func(k *kind) { withEnv("{{")(k); probed(k); pausedSoon(k) })

	for message, breakIt := range map[string]func(*kind){
		`no imageConfig "echo"`:   func(k *kind) { images(k)[0].ID = "renamed" },
		`no podConfig "small"`:    func(k *kind) { sizes(k)[0].ID = "renamed" },
		"which does not exist":    func(k *kind) { sizes(k)[0].Redirect = &v1beta1.Redirect{To: "x"} },
		"in a circle":             func(k *kind) { images(k)[0].Redirect = &v1beta1.Redirect{To: "echo"} },
		"extraEnv[SETTING].value": withEnv("{{"),
		"requestHeaders.add[X]":   withHeaders(v1beta1.RequestHeaders{Add: map[string]string{"X": "{{"}}),
		"port 8888 twice": func(k *kind) {
			images(k)[0].Spec.Ports = append(images(k)[0].Spec.Ports, v1beta1.ImagePort{ID: "again", Port: 8888})
		},
	} {
		parallel(t, message, func(t *testing.T) {
			k := createKind(t, withRoles("view"))
			w := create(t, k)
			pod := runningPod(t, w)
			awaitRoles(t, w, "view")

			edit(t, k, func(k *kind) { breakIt(k); withRoles()(k) })
			await(t, w, inState(v1beta1.StateError, message))
			awaitRoles(t, w)
			checkSamePod(t, pod)
			harness.Await[gatewayv1.HTTPRoute](t, w.Namespace, serverOf(t, w).Name)
			harness.FetchEcho(t, pathOf(w, "web"), nil)

			edit(t, w, paused)
			harness.AwaitGone[corev1.Pod](t, pod.Namespace, pod.Name)
		})
	}

	parallel(t, "culling goes on", func(t *testing.T) {
		await(t, idle, func(w *workspace) error { return harness.Expect(w.Spec.Paused, "it is not paused") })
	})

	parallel(t, "a Workspace waits for a missing kind", func(t *testing.T) {
		k := newKind()
		w := await(t, create(t, k), inState(v1beta1.StateError, "does not exist"))
		harness.AwaitWarning(t, w, "KindNotFound", k.Name)
		harness.Create(t, k)
		await(t, w, isRunning)
	})

	parallel(t, "a Workspace without a spec says so", func(t *testing.T) {
		w := withoutSpec(harness.Namespace(t))
		harness.Create(t, w)
		harness.Await(t, w.GetNamespace(), w.GetName(), inState(v1beta1.StateError, `spec.kind is ""`))
	})

	parallel(t, "a kind that cannot be decoded spoils no other", func(t *testing.T) {
		k := createKind(t)
		w := create(t, k)
		pod := runningPod(t, w)
		harness.Must(t, harness.Cluster.Client.Patch(t.Context(), k, unreadablePatch))
		await(t, w, inState(v1beta1.StateError, "cannot be read"))
		await(t, create(t, createKind(t)), isRunning)
		checkSamePod(t, pod)
	})

	parallel(t, "the route follows the running pod's port, and goes with the kind's", func(t *testing.T) {
		k := createKind(t)
		w := create(t, k)
		runningPod(t, w)
		edit(t, k, func(k *kind) { images(k)[0].Spec.Ports[0].Port = 9000 })
		await(t, w, inState(v1beta1.StateRunning, "waits for its next start"), pendingRestart(true))
		if service := harness.Await[corev1.Service](t, w.Namespace, serverOf(t, w).Name); service.Spec.Ports[0].Port != 8888 || harness.FetchEcho(t, pathOf(w, "web"), nil).Port != 8888 {
			t.Errorf("the Service has %v", service.Spec.Ports)
		}
		edit(t, k, func(k *kind) { k.Spec.PodTemplate.Ports[0].ID = "other" })
		await(t, w, inState(v1beta1.StateError, "no port of imageConfig"))
		harness.Fetch(t, pathOf(w, "web"), nil, http.StatusNotFound)
	})
}
