package ship_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/process"
)

var applyFlags = map[string][]string{"client": nil, "server": {"--server-side", "--force-conflicts"}}

func TestApplyingReplacesKubeflowsControllersInPlace(t *testing.T) {
	prepare(t)
	stock, all := decode(t, read(t, "testdata/kubeflow.yaml")), overlay(t, "", "sidecar")
	stockCRD, crd := stock.find(t, crdKind, ""), all.find(t, crdKind, "pvcviewers.kubeflow.org").DeepCopy()
	crd.SetName(stockCRD.GetName())
	harness.Must(t, unstructured.SetNestedField(crd.Object, "example.test", "spec", "group"))
	// The other objects would only be created.
	ours := manifests{crd}
	for _, object := range stock.without(crdKind) {
		ours = append(ours, all.find(t, object.GetKind(), object.GetName()))
	}

	for _, way := range [][2]string{{"client", "client"}, {"server", "server"}, {"server", "client"}} {
		installed, replaced := way[0], way[1]
		t.Run(installed+"-side, then "+replaced+"-side", func(t *testing.T) {
			t.Cleanup(func() { ours.remove(t) })
			harness.Eventually(t, noControllerPods(t))
			harness.Must(t, stock.apply(applyFlags[installed]...))
			injectCA(t, stockCRD)
			awaitRollout(t, stock, "example.test/stock:1")
			var before corev1.PodList
			harness.Eventually(t, func() error {
				harness.Must(t, harness.Cluster.Client.List(t.Context(), &before, client.InNamespace("kubeflow")))
				return harness.Expect(len(before.Items) == 3, "the namespace kubeflow has %d pods", len(before.Items))
			})

			// Its selector is not ours, and cannot be changed.
			manifests{stock.find(t, "Deployment", "workspaces-controller"), stock.find(t, "Service", "workspaces-webhook-service")}.remove(t)
			if replaced == "server" {
				followGuide(t, "# Before a server-side apply")
			}
			harness.Must(t, ours.apply(applyFlags[replaced]...))

			// A client-side apply cannot know what a server-side one wrote, and so removes nothing.
			leftovers := installed == "server" && replaced == "client"
			for _, deployment := range awaitRollout(t, ours, "-controller") {
				checkReplaced(t, deployment, leftovers)
			}
			if leftovers {
				followGuide(t, "# After a plain apply over a server-side installation")
				for _, deployment := range awaitRollout(t, ours, "-controller") {
					checkReplaced(t, deployment, false)
				}
			}
			checkNeverTwoPods(t, &before)
			if got := harness.Await[apiextensionsv1.CustomResourceDefinition](t, "", crd.GetName()).Spec.Conversion.Strategy; got != apiextensionsv1.NoneConverter && !leftovers {
				t.Errorf("the CRD's conversion is %s", got)
			}

			// Going back.
			append(ours.only("Deployment"), ours.find(t, "Service", "workspaces-webhook-service")).remove(t)
			harness.Must(t, stock.apply(applyFlags[installed]...))
			awaitRollout(t, stock, "example.test/stock:1")
		})
	}
}

// followGuide runs the guide's commands, on the stand-in's CRD.
func followGuide(t *testing.T, firstLine string) {
	script := strings.ReplaceAll(harness.CodeBlock(t, "replacing-kubeflow.md", firstLine), "pvcviewers.kubeflow.org", "pvcviewers.example.test")
	_, err := run(nil, "sh", "-ec", `PATH="$1:$PATH"; `+script, "sh", process.Tool(""))
	harness.Must(t, err)
}

// injectCA writes the field that cert-manager would, which no apply then owns.
func injectCA(t *testing.T, crd *unstructured.Unstructured) {
	patch := fmt.Sprintf(`{"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": %q}}}}}`, base64.StdEncoding.EncodeToString(harness.Cluster.Config.CAData))
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), crd.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner("cainjector")))
}

// The garbage collector can pause when CRDs come and go, so this does its work.
func noControllerPods(t *testing.T) func() error {
	return func() error {
		var pods corev1.PodList
		in := client.InNamespace("kubeflow")
		harness.Must(t, harness.Cluster.Client.DeleteAllOf(t.Context(), &appsv1.ReplicaSet{}, in))
		harness.Must(t, harness.Cluster.Client.DeleteAllOf(t.Context(), &corev1.Pod{}, in))
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &pods, in))
		return harness.Expect(len(pods.Items) == 0, "%d pods are left", len(pods.Items))
	}
}

func managerOf(pod corev1.PodSpec) corev1.Container {
	return pod.Containers[slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == "manager" })]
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

func checkReplaced(t *testing.T, deployment *appsv1.Deployment, leftovers bool) {
	pod := deployment.Spec.Template.Spec
	if len(pod.Containers) > 1 && !leftovers {
		t.Errorf("%s keeps its sidecar", deployment.Name)
	}
	if text := pod.String(); strings.Contains(text, "stock-config") || strings.Contains(text, "127.0.0.1") {
		t.Errorf("%s keeps Kubeflow's settings: %s", deployment.Name, text)
	}
	ports := map[int32]bool{}
	for _, container := range pod.Containers {
		for _, port := range container.Ports {
			if ports[port.ContainerPort] {
				t.Errorf("two containers of %s take port %d", deployment.Name, port.ContainerPort)
			}
			ports[port.ContainerPort] = true
		}
	}
}

// checkNeverTwoPods replays what happened to the listed pods, until each has gone and has a successor.
func checkNeverTwoPods(t *testing.T, before *corev1.PodList) {
	c, err := client.NewWithWatch(harness.Cluster.Config, client.Options{})
	harness.Must(t, err)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	history, err := c.Watch(ctx, &corev1.PodList{}, &client.ListOptions{Namespace: "kubeflow", Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion}})
	harness.Must(t, err)
	defer history.Stop()
	gone := map[string]bool{}
	for successors := 0; successors < len(before.Items); {
		change := <-history.ResultChan()
		pod, ok := change.Object.(*corev1.Pod)
		if !ok {
			t.Fatalf("the history ends after %d new pods: %v", successors, change.Object)
		}
		switch app := pod.Labels["app"]; change.Type {
		case watch.Deleted:
			gone[app] = true
		case watch.Added:
			if successors++; !gone[app] {
				t.Errorf("old and new pods of %s ran together", app)
			}
		}
	}
}
