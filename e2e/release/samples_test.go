package release_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// Each sample Workspace is named after its port.
var samplePaths = map[string]string{
	"Notebook": "/notebook/NAMESPACE/NAME/", "Tensorboard": "/tensorboard/NAMESPACE/NAME/",
	"PVCViewer": "/pvcviewers/NAMESPACE/NAME/", "Workspace": "/workspace/connect/NAMESPACE/NAME/NAME/",
}

func TestEveryKindHasASampleThatServesUnderRestrictedPodSecurity(t *testing.T) {
	t.Parallel()
	for _, controller := range controllers {
		harness.Start(t, controller, harness.Ambient)
	}
	namespace := harness.Namespace(t)
	harness.Edit(t, "", namespace, func(n *corev1.Namespace) { n.Labels["pod-security.kubernetes.io/enforce"] = "restricted" })
	files, err := filepath.Glob(process.Root("*-controller", "config", "samples", "*.yaml"))
	harness.Must(t, err)
	var samples []*unstructured.Unstructured
	kinds := map[string]bool{}
	for _, file := range files {
		for _, object := range harness.Manifests(t, read(t, file)) {
			if object.GetNamespace() != "" {
				t.Errorf("%s names a namespace, so kubectl would refuse the user's own", file)
			}
			object.SetNamespace(namespace)
			harness.Must(t, harness.Cluster.Client.Create(t.Context(), object, client.FieldValidation("Strict")))
			samples, kinds[object.GetKind()] = append(samples, object), true
		}
	}
	for _, crd := range harness.Cluster.Environment.CRDs {
		if strings.HasSuffix(crd.Spec.Group, "kubeflow.org") && !kinds[crd.Spec.Names.Kind] {
			t.Errorf("%s has no sample", crd.Spec.Names.Kind)
		}
	}
	for _, sample := range samples {
		if path, routed := samplePaths[sample.GetKind()]; routed {
			harness.Fetch(t, strings.NewReplacer("NAMESPACE", namespace, "NAME", sample.GetName()).Replace(path), nil, http.StatusOK)
		}
	}
}
