package demo_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// runCellInWorkspace also checks that the sample Workspace and the Notebook of its name keep apart.
func (d demo) runCellInWorkspace(t *testing.T) {
	d.jupyter(t, "Workspace default/lab")
	config, err := clientcmd.BuildConfigFromFlags("", d.printed(t, `export KUBECONFIG=(\S+)`)[0])
	harness.Must(t, err)
	cluster, err := client.New(config, client.Options{})
	harness.Must(t, err)
	var services corev1.ServiceList
	harness.Must(t, cluster.List(t.Context(), &services, client.InNamespace("default")))
	checked := 0
	for _, service := range services.Items {
		if service.Spec.Selector["statefulset"] != "lab" {
			continue
		}
		checked++
		owner := service.OwnerReferences[0].Kind
		// The stand-in node names each Pod's folder after its UID.
		folder := fmt.Sprint(d.jupyter(t, owner+" default/lab").StartKernel(t).Run(t, `__import__("os").getcwd()`))
		var pods corev1.PodList
		harness.Must(t, cluster.List(t.Context(), &pods, client.InNamespace("default"), client.MatchingLabels(service.Spec.Selector)))
		if len(pods.Items) != 1 || pods.Items[0].Name != service.Name+"-0" || !strings.Contains(folder, string(pods.Items[0].UID)) {
			t.Errorf("the %s's Service selects %d Pods by %v, and its cell ran in %s", owner, len(pods.Items), service.Spec.Selector, folder)
		}
	}
	if checked != 2 {
		t.Errorf("the Workspace and the Notebook have %d Services", checked)
	}
}
