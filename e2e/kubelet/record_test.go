//go:build node && !unit

package kubelet_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"os"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis/recorded"
)

var recording = flag.Bool("record", false, "Replace the recordings that the unit tests replay.")

// follow hands each change in the namespace to handle, until the returned function is called.
func follow(t *testing.T, namespace string, kind client.ObjectList, handle func(watch.Event)) (stop func()) {
	t.Helper()
	// An old etcd cannot tell the API server's cache that it is current, so any version must do.
	changes, err := watcher.Watch(context.Background(), kind, &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	harness.Must(t, err)
	var reading sync.WaitGroup
	reading.Go(func() {
		for change := range changes.ResultChan() {
			handle(change)
		}
	})
	return func() { changes.Stop(); reading.Wait() }
}

// record keeps what happens to the named Notebook's pod for the rest of the test.
func record(t *testing.T, namespace, name string) {
	t.Helper()
	if !*recording {
		return
	}
	var mutex sync.Mutex
	var lines bytes.Buffer
	note := func(seen watch.Event) {
		mutex.Lock()
		defer mutex.Unlock()
		change := recorded.Change{At: time.Now().UTC().Truncate(time.Millisecond)}
		switch object := seen.Object.(type) {
		case *corev1.Pod:
			if object.Name == name+"-0" {
				change.Pod, change.Gone = brief(object), seen.Type == watch.Deleted
			}
		case *corev1.Event:
			if about := object.InvolvedObject; about.Name == name+"-0" || about.Name == name && about.Kind == "StatefulSet" {
				object.ManagedFields, change.Event = nil, object
			}
		}
		if change.Pod != nil || change.Event != nil {
			_ = json.NewEncoder(&lines).Encode(change)
		}
	}
	stopPods, stopEvents := follow(t, namespace, &corev1.PodList{}, note), follow(t, namespace, &corev1.EventList{}, note)
	t.Cleanup(func() {
		stopPods()
		stopEvents()
		harness.Must(t, os.WriteFile(process.Root("internal", "diagnosis", "recorded", "testdata", name+".jsonl"), lines.Bytes(), 0o644))
	})
}

// brief drops the bulk that says nothing of a pod's health.
func brief(pod *corev1.Pod) *corev1.Pod {
	pod.ManagedFields, pod.Spec.Tolerations = nil, nil
	for i := range pod.Spec.Volumes {
		pod.Spec.Volumes[i].Projected = nil
	}
	for i := range pod.Status.ContainerStatuses {
		status := &pod.Status.ContainerStatuses[i]
		status.VolumeMounts, status.ImageID, status.User = nil, "", nil
	}
	return pod
}
