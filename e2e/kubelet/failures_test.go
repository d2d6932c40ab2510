//go:build node && !unit

package kubelet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	pvcviewerv1alpha1 "github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	tensorboardv1alpha1 "github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func containers(each ...string) string { return "containers: [" + strings.Join(each, ", ") + "]" }

// awaitRepeats returns once the kubelet, or a controller, has reported an Event that often.
func awaitRepeats(t *testing.T, namespace, reason string, times int32) {
	t.Helper()
	eventually(t, func() error {
		var events corev1.EventList
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &events, client.InNamespace(namespace)))
		var count int32
		for _, event := range events.Items {
			if event.Reason == reason && event.InvolvedObject.Kind != "Notebook" {
				count += event.Count
			}
		}
		return harness.Expect(count >= times, "%s was reported %d times", reason, count)
	})
}

func forbidPods(t *testing.T, namespace string) {
	t.Helper()
	create(t, namespace, "kind: ResourceQuota\napiVersion: v1\nmetadata: {name: none}\nspec: {hard: {pods: 0}}")
	await(t, namespace, "none", func(quota *corev1.ResourceQuota) error {
		return harness.Expect(quota.Status.Hard != nil, "it is not in force")
	})
}

func TestANotebookShowsTheCauseSteadily(t *testing.T) {
	t.Parallel()
	const mounted = "volumeMounts: [{name: files, mountPath: /files}]"
	missing := fmt.Sprintf("{name: puller, image: %q}", missingImage)
	for name, c := range map[string]struct {
		spec, reason string
		texts        []string
		// The cause must hold until this Event has been reported so many times, or else through so many restarts.
		event string
		times int32
	}{
		"crash-loop":    {containers(shell("server", crash, unprobed)), "CrashLoopBackOff", []string{"exited with code 1"}, "", 3},
		"out-of-memory": {containers(shell("server", eatMemory, smallLimit, unprobed)), "OOMKilled", []string{"out of memory; its limit is 32Mi"}, "", 3},
		"failed-liveness": {containers(shell("server", waitForTerm, unprobed, "livenessProbe: {tcpSocket: {port: 1}, periodSeconds: 2}")),
			"CrashLoopBackOff", []string{"its liveness probe failed"}, "", 3},
		"bad-command":    {containers(fmt.Sprintf("{name: server, image: %s, command: [/nothing]}", busyboxImage)), "RunContainerError", []string{"/nothing"}, "Failed", 3},
		"missing-image":  {containers(missing), "ImagePullBackOff", []string{missingImage, "connection refused"}, "Pulling", 3},
		"missing-secret": {containers(shell("server", waitForTerm, "envFrom: [{secretRef: {name: token}}]")), "CreateContainerConfigError", []string{`secret "token" not found`}, "Failed", 3},
		"missing-secret-volume": {"volumes: [{name: files, secret: {secretName: token}}], " + containers(shell("server", waitForTerm, mounted)),
			"FailedMount", []string{`secret "token" not found`}, "FailedMount", 5},
		"unmountable-volume": {"volumes: [{name: files, hostPath: {path: /nothing, type: Directory}}], " + containers(shell("server", waitForTerm, mounted)),
			"FailedMount", []string{"/nothing is not a directory"}, "FailedMount", 5},
		"several-failures": {containers(shell("server", crash), shell("helper", eatMemory, smallLimit), missing),
			"ImagePullBackOff", []string{"server exited with code 1", "helper ran out of memory", missingImage}, "", 5},
		"refused-by-pod-security": {containers(shell("server", waitForTerm)), "PodNotCreated", []string{"violates PodSecurity"}, "FailedCreate", 8},
		"refused-by-quota":        {containers(shell("server", waitForTerm)), "PodNotCreated", []string{"exceeded quota: none"}, "FailedCreate", 8},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var labels []string
			if name == "refused-by-pod-security" {
				labels = []string{restricted}
			}
			namespace := newNamespace(t, labels...)
			if name == "refused-by-quota" {
				forbidPods(t, namespace)
			}
			record(t, namespace, name)
			createNotebook(t, namespace, name, c.spec)
			await(t, namespace, name, shows(c.reason, c.texts...))

			var versions []*v1.Notebook
			stop := follow(t, namespace, &v1.NotebookList{}, func(change watch.Event) {
				if notebook, ok := change.Object.(*v1.Notebook); ok {
					versions = append(versions, notebook)
				}
			})
			if c.event != "" {
				awaitRepeats(t, namespace, c.event, c.times)
			} else {
				// Events cannot count restarts, since the kubelet drops those of a pod that has many.
				await(t, namespace, name+"-0", restarted(c.times))
			}
			stop()
			versions = versions[max(0, slices.IndexFunc(versions, func(n *v1.Notebook) bool { return shows(c.reason, c.texts...)(n) == nil })):]
			for _, notebook := range versions {
				harness.Must(t, shows(c.reason, c.texts...)(notebook))
			}
			if len(versions) > 3 {
				t.Errorf("it was written %d more times", len(versions)-1)
				for i, notebook := range versions[1:] {
					t.Log(cmp.Diff(versions[i].Status, notebook.Status), cmp.Diff(versions[i].Annotations, notebook.Annotations))
				}
			}
		})
	}
}

func TestAnEvictionIsShownAfterThePodIsGone(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	record(t, namespace, "evicted")
	createNotebook(t, namespace, "evicted", "volumes: [{name: files, emptyDir: {sizeLimit: 1Mi}}], "+
		containers(shell("server", listen+waitForTerm, "volumeMounts: [{name: files, mountPath: /files}]")))
	await(t, namespace, "evicted", notebookReady)
	first := await[corev1.Pod](t, namespace, "evicted-0")
	inPod(t, namespace, first.Name, "head -c 3000000 /dev/zero >/files/big")
	await(t, namespace, first.Name, func(pod *corev1.Pod) error {
		return harness.Expect(pod.UID != first.UID && pod.Status.Phase == corev1.PodRunning, "it is not replaced")
	})
	cause := await(t, namespace, "evicted", notebookReady).Status.Conditions[0]
	if cause.Reason != "Evicted" || !strings.Contains(cause.Message, `"files" exceeds the limit "1Mi"`) {
		t.Errorf("its first condition is %+v", cause)
	}
}

func TestTheOtherKindsShowTheSameCauses(t *testing.T) {
	t.Parallel()
	const outOfMemory = "ran out of memory; its limit is 32Mi"
	namespace := newNamespace(t)
	makeHome(t, createClaim(t, namespace))
	createWorkspace(t, namespace, "hungry", createKind(t, namespace, "rstudio", running(eatMemory), func(kind *v1beta1.WorkspaceKind) {
		kind.Spec.PodTemplate.Options.PodConfig.Values[0].Spec.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("32Mi")}
	}), "")
	create(t, namespace, `
kind: PVCViewer
apiVersion: kubeflow.org/v1alpha1
metadata: {name: hungry}
spec: {pvc: data, podSpec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], %s}}`, containers(shell("server", eatMemory, smallLimit)))
	unmountable := newNamespace(t)
	createClaim(t, unmountable)
	createBoard(t, unmountable, "pvc://data")

	await(t, namespace, "hungry", inState(v1beta1.StateError, outOfMemory))
	await(t, unmountable, "board", func(board *tensorboardv1alpha1.Tensorboard) error {
		return harness.Expect(strings.Contains(fmt.Sprint(board.Status.Conditions), "is not a directory"), "its status is %+v", board.Status)
	})
	awaitRepeats(t, namespace, "Started", 7)
	viewer := await(t, namespace, "hungry", func(viewer *pvcviewerv1alpha1.PVCViewer) error {
		return harness.Expect(!viewer.Status.Ready && strings.Contains(fmt.Sprint(viewer.Status.Conditions), outOfMemory), "its status is %+v", viewer.Status)
	})
	warnings := slices.DeleteFunc(harness.Events(t, viewer), func(event corev1.Event) bool { return event.Reason != "OOMKilled" })
	if len(warnings) != 1 || warnings[0].Count != 1 {
		t.Errorf("the Warning came and went: %v", warnings)
	}
}
