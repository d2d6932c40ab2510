package ship_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

const viewerCRD = "pvcviewers.kubeflow.org"

var applyFlags = map[string][]string{
	"plain":       nil,
	"server-side": {"--server-side", "--force-conflicts"},
	// As Argo CD and Flux apply. What the installation's field manager owns then stays.
	"another manager": {"--server-side", "--force-conflicts", "--field-manager=gitops"},
}

// kubeflow reads parts of the stand-in for Kubeflow's manifests.
func kubeflow(t *testing.T, parts ...string) (objects manifests) {
	t.Helper()
	for _, part := range parts {
		objects = append(objects, decode(t, read(t, filepath.Join("testdata", "kubeflow", part+".yaml")))...)
	}
	return objects
}

// install puts the objects on Kubeflow's platform. At the test's end, it removes them and every object of ours.
func install(t *testing.T, objects manifests, flags ...string) {
	t.Helper()
	prepare(t)
	platform, ours := kubeflow(t, "platform"), overlay(t, "", "takeover")
	t.Cleanup(func() {
		slices.Concat(platform, objects, ours).without(crdKind, "Namespace").remove(t)
		deleteAll(t, &corev1.ConfigMap{}) // each mode and site gives them other names
		// Other tests need the CRD as the cluster began with it.
		crd := overlay(t, "", "sidecar").onlyViewerCRD()
		crd.remove(t)
		harness.Must(t, harness.Cluster.Client.Create(context.Background(), crd[0].DeepCopy()))
	})
	// The garbage collector can pause when CRDs come and go, so this does its work.
	deleteAll(t, &appsv1.ReplicaSet{}, &corev1.Pod{})
	objects.onlyViewerCRD().remove(t)
	harness.Must(t, slices.Concat(platform, objects).apply(flags...))
	for _, crd := range objects.onlyViewerCRD() {
		injectCA(t, crd)
	}
	awaitImages(t, objects)
}

// deleteAll empties the controllers' namespaces of some kinds.
func deleteAll(t *testing.T, kinds ...client.Object) {
	for _, namespace := range []string{"kubeflow", "kubeflow-workspaces"} {
		for _, kind := range kinds {
			harness.Must(t, harness.Cluster.Client.DeleteAllOf(context.Background(), kind, client.InNamespace(namespace)))
		}
	}
}

func (m manifests) onlyViewerCRD() manifests {
	return slices.DeleteFunc(m.only(crdKind), func(o *unstructured.Unstructured) bool { return o.GetName() != viewerCRD })
}

// withFewCRDs leaves out the large CRDs that no apply trips over. The test of the guide applies them all.
func (m manifests) withFewCRDs() manifests {
	return slices.Concat(m.onlyViewerCRD(), m.without(crdKind))
}

// injectCA writes the field that cert-manager would, which no apply then owns.
func injectCA(t *testing.T, crd *unstructured.Unstructured) {
	patch := fmt.Sprintf(`{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": %q}}}}}`, base64.StdEncoding.EncodeToString(harness.Cluster.Config.CAData))
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), crd.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner("cainjector")))
}

// prune deletes what was installed and is no longer shipped, as Argo CD and Flux do.
func prune(t *testing.T, installed, shipped manifests) {
	t.Helper()
	kept := byName(shipped)
	gone := slices.DeleteFunc(slices.Clone(installed), func(o *unstructured.Unstructured) bool { return kept[nameOf(o)] != nil })
	if lost := gone.only("Namespace", "NetworkPolicy", crdKind); len(lost) > 0 {
		t.Fatalf("a prune would delete %s", nameOf(lost[0]))
	}
	gone.remove(t)
}

func managerOf(pod corev1.PodSpec) corev1.Container {
	return pod.Containers[slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == "manager" })]
}

// awaitImages returns the Deployments once each runs the image of its manifest.
func awaitImages(t *testing.T, objects manifests) (deployments []*appsv1.Deployment) {
	t.Helper()
	for _, object := range objects.only("Deployment") {
		image := managerOf(typed[appsv1.Deployment](t, object).Spec.Template.Spec).Image
		deployments = append(deployments, awaitRollout(t, manifests{object}, image)...)
	}
	return deployments
}

func awaitRollout(t *testing.T, objects manifests, imageSuffix string) (deployments []*appsv1.Deployment) {
	t.Helper()
	for _, object := range objects.only("Deployment") {
		deployments = append(deployments, harness.Await(t, object.GetNamespace(), object.GetName(), func(d *appsv1.Deployment) error {
			s, image := d.Status, managerOf(d.Spec.Template.Spec).Image
			return harness.Expect(strings.HasSuffix(image, imageSuffix) && s.ObservedGeneration == d.Generation && s.Replicas == 1 && s.UpdatedReplicas == 1 && s.ReadyReplicas == 1,
				"%s has not rolled out: %v", image, s)
		}))
	}
	return deployments
}
