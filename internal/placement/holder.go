// Package placement finds the node that holds a ReadWriteOnce claim, and steers a pod to it. Such a
// volume attaches to one node at a time, so a second pod can start only there.
package placement

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A page is held whole by each worker.
const pageSize = 100

// Pipelines leave thousands of finished pods in a namespace.
var onANode = fields.AndSelectors(
	fields.OneTermNotEqualSelector("spec.nodeName", ""),
	fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
	fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)),
)

// Holder is the node where other pods use a claim. Its zero value means that there is no one such node.
type Holder struct {
	Node string
	// Running is false if those pods have yet to start, and may be waiting for the volume themselves.
	Running bool
}

// FindHolder reads the claim's namespace, if the claim is ReadWriteOnce. The caller's own pods do not count.
func FindHolder(ctx context.Context, server client.Reader, claim *corev1.PersistentVolumeClaim, own func(*corev1.Pod) bool) (Holder, error) {
	if !singleNode(claim) {
		return Holder{}, nil
	}
	var users []corev1.Pod
	// The API server answers this from its cache at once, where a consistent read would wait for etcd. Version 0
	// would do that too, but without pages.
	options := &client.ListOptions{
		Namespace: claim.Namespace, FieldSelector: onANode, Limit: pageSize,
		Raw: &metav1.ListOptions{ResourceVersion: "1", ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan},
	}
	for {
		var page corev1.PodList
		err := server.List(ctx, &page, options)
		if err != nil {
			return Holder{}, fmt.Errorf("list the pods that use PersistentVolumeClaim %s: %w", claim.Name, err)
		}
		users = append(users, slices.DeleteFunc(page.Items, func(pod corev1.Pod) bool { return !uses(&pod, claim.Name) })...)
		if page.Continue == "" {
			return holderAmong(users, claim.Name, own), nil
		}
		options.Continue, options.Raw = page.Continue, nil
	}
}

// singleNode trusts a bound claim's status, as the volume may allow more than was asked for.
func singleNode(claim *corev1.PersistentVolumeClaim) bool {
	modes := claim.Status.AccessModes
	if len(modes) == 0 {
		modes = claim.Spec.AccessModes
	}
	return slices.Contains(modes, corev1.ReadWriteOnce) && !slices.Contains(modes, corev1.ReadWriteMany)
}

func holderAmong(pods []corev1.Pod, claim string, own func(*corev1.Pod) bool) Holder {
	running, starting := sets.New[string](), sets.New[string]()
	for i := range pods {
		switch pod := &pods[i]; {
		case pod.Spec.NodeName == "" || pod.DeletionTimestamp != nil || own(pod) || !uses(pod, claim):
		case pod.Status.Phase == corev1.PodRunning:
			running.Insert(pod.Spec.NodeName)
		case pod.Status.Phase == corev1.PodPending:
			starting.Insert(pod.Spec.NodeName)
		}
	}
	switch {
	case running.Len() == 1:
		return Holder{Node: running.UnsortedList()[0], Running: true}
	case running.Len() == 0 && starting.Len() == 1:
		return Holder{Node: starting.UnsortedList()[0]}
	}
	return Holder{}
}

func uses(pod *corev1.Pod, claim string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim ||
			volume.Ephemeral != nil && pod.Name+"-"+volume.Name == claim
	})
}
