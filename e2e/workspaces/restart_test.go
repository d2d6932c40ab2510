package workspaces_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func TestEditingAKindRestartsNoRunningPod(t *testing.T) {
	controller := start(t, harness.Ambient)
	k := createKind(t, withEnv("old"))
	w := create(t, k)
	pod, generation := runningPod(t, w), serverOf(t, w).Generation

	edit(t, k, func(k *kind) {
		withRoles("view")(k)
		withHeaders(v1beta1.RequestHeaders{Set: map[string]string{"X-Edited": "yes"}})(k)
	})
	harness.Eventually(t, func() error {
		return harness.Expect(harness.FetchEcho(t, pathOf(w, "web"), nil).Header.Get("X-Edited") == "yes", "the route is as it was")
	})
	await(t, w, isRunning, pendingRestart(false))

	for _, change := range []func(*kind){
		withEnv("new"),
		func(k *kind) { k.Spec.PodTemplate.ExtraEnv = nil },
		func(k *kind) { k.Spec.PodTemplate.PodMetadata.Labels = map[string]string{"tier": "ide"} },
		func(k *kind) {
			k.Spec.PodTemplate.Probes.LivenessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}}
		},
	} {
		before := harness.Await[kind](t, "", k.Name).Spec
		edit(t, k, change)
		await(t, w, inState(v1beta1.StateRunning, "waits for its next start"), pendingRestart(true))
		edit(t, k, func(k *kind) { k.Spec = before })
		await(t, w, isRunning, pendingRestart(false))
	}

	edit(t, k, withEnv(`{{ httpPathPrefix "web" }}`))
	await(t, w, pendingRestart(true))
	edit(t, w, func(w *workspace) { w.Spec.DisplayName, w.Labels = "Renamed", map[string]string{"a": "b"} })
	controller.Settle(t)
	harness.Must(t, controller.Stop())
	if writes := start(t, harness.Ambient).Writes(t, w.Namespace); len(writes) > 0 {
		t.Errorf("a start with a change waiting wrote %v", writes)
	}
	if checkSamePod(t, pod); serverOf(t, w).Generation != generation {
		t.Error("the StatefulSet's spec was written")
	}

	edit(t, w, paused)
	if stopped := await(t, w, isPaused, pendingRestart(false)).Status; stopped.PauseTime == 0 || stopped.PodTemplatePod.Name != "" || stopped.PodTemplatePod.ServiceAccountName != "ws-mine" {
		t.Errorf("while paused its status is %+v", stopped)
	}
	edit(t, w, resumed)
	if env := runningPod(t, w, pod.UID).Spec.Containers[0].Env; env[0].Value != pathOf(w, "web") {
		t.Errorf("the next pod has %v", env)
	}
	if got := await(t, w, pendingRestart(false)).Status.PauseTime; got != 0 {
		t.Errorf("pauseTime is %d after resuming", got)
	}
}

func TestARunningPodKeepsItsRouteUntilItsNextStart(t *testing.T) {
	controller := start(t, harness.Ambient, noWebhooks)
	headerIs := func(value string) func(*kind) {
		return withHeaders(v1beta1.RequestHeaders{Set: map[string]string{"X-Token": value}})
	}
	stripping := func(k *kind) { k.Spec.PodTemplate.Ports[0].HTTPProxy.RemovePathPrefix = true }
	awaitRequest := func(w *workspace, uri, token string) {
		t.Helper()
		harness.Eventually(t, func() error {
			echo := harness.FetchEcho(t, pathOf(w, "web")+"x", nil)
			return harness.Expect(echo.URI == uri && echo.Header.Get("X-Token") == token, "the pod gets %+v", echo)
		})
	}
	k, other := createKind(t, headerIs("old")), createKind(t, headerIs("old"))
	ours, earlier, ofOther := create(t, k), create(t, k), create(t, other)
	all := []*workspace{ours, earlier, ofOther}
	for _, w := range all {
		runningPod(t, w)
	}
	harness.Must(t, controller.Stop())
	// An earlier release recorded nothing, and the other kind is edited while no controller runs.
	edit(t, serverOf(t, earlier), func(s *appsv1.StatefulSet) { delete(s.Annotations, "routing.kubeflow.org/http-proxy") })
	edit(t, other, func(k *kind) { withEnv("new")(k); headerIs("new")(k) })
	controller = start(t, harness.Ambient, noWebhooks)
	if writes := controller.Writes(t, earlier.Namespace); len(writes) > 0 {
		t.Errorf("the upgrade wrote %v", writes)
	}
	edit(t, k, func(k *kind) { headerIs("new")(k); stripping(k) })
	for _, w := range all {
		await(t, w, inState(v1beta1.StateRunning, "waits for its next start"), pendingRestart(true))
	}
	harness.Must(t, controller.Stop())
	start(t, harness.Ambient, noWebhooks).Settle(t)
	for _, w := range all {
		awaitRequest(w, pathOf(w, "web")+"x", "old")
	}

	edit(t, ours, paused)
	await(t, ours, isPaused, pendingRestart(false))
	edit(t, ours, resumed)
	edit(t, earlier, large)
	edit(t, ofOther, large)
	awaitRequest(ours, "/x", "new")
	awaitRequest(earlier, "/x", "new")
	awaitRequest(ofOther, pathOf(ofOther, "web")+"x", "new")
	await(t, ours, isRunning, pendingRestart(false))
}

func TestOptions(t *testing.T) {
	start(t, harness.Neither)

	parallel(t, "a redirect shows in status and moves nothing until the owner does", func(t *testing.T) {
		k := createKind(t)
		w := create(t, k)
		pod := runningPod(t, w)
		edit(t, k, func(k *kind) {
			images(k)[0].Redirect, images(k)[1].Redirect = &v1beta1.Redirect{To: "manual"}, &v1beta1.Redirect{To: "jupyter"}
		})
		got := await(t, w, isRunning, pendingRestart(true)).Status.PodTemplateOptions
		chain := []v1beta1.RedirectStep{{Source: "echo", Target: "manual"}, {Source: "manual", Target: "jupyter"}}
		if got.ImageConfig.Desired != "jupyter" || !slices.Equal(got.ImageConfig.RedirectChain, chain) || got.PodConfig.Desired != "small" || got.PodConfig.RedirectChain != nil {
			t.Errorf("its options are %+v", got)
		}
		checkSamePod(t, pod)

		edit(t, w, withImage("jupyter"))
		if image := runningPod(t, w, pod.UID).Spec.Containers[0].Image; image != fakeJupyterImage {
			t.Errorf("the new pod runs %s", image)
		}
		await(t, w, pendingRestart(false))
	})

	parallel(t, "a corrected image replaces the pod that could not start", func(t *testing.T) {
		w := await(t, create(t, createKind(t), withImage("missing")), inState(v1beta1.StateError, "ImagePullBackOff"))
		edit(t, w, withImage("echo"))
		runningPod(t, w)
	})

	parallel(t, "a corrected kind replaces a pod that has never been ready", func(t *testing.T) {
		k := createKind(t, withEnv("wrong"))
		w := await(t, create(t, k, withImage("missing")), inState(v1beta1.StateError, "ImagePullBackOff"))
		edit(t, k, withEnv("right"))
		harness.Await(t, w.Namespace, w.Status.PodTemplatePod.Name, func(pod *corev1.Pod) error {
			return harness.Expect(pod.Spec.Containers[0].Env[0].Value == "right", "it has %v", pod.Spec.Containers[0].Env)
		})
		await(t, w, pendingRestart(false))
	})
}
