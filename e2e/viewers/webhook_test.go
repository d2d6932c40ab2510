package viewers_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	viewerv1 "github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
)

func checkRefused(t *testing.T, err error, field string) {
	t.Helper()
	if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "vpvcviewer.kb.io") || !strings.Contains(err.Error(), field+": ") {
		t.Errorf("the webhook should refuse %s, and the answer is: %v", field, err)
	}
}

func TestWebhooks(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pod-spec.yaml")
	setDefault := func(text string) { harness.Must(t, os.WriteFile(file, []byte(text), 0o600)) }
	setDefault("")
	harness.Start(t, viewers, harness.Ambient, "DEFAULT_POD_SPEC_PATH="+file)
	namespace := namespaceWithClaim(t)
	admit := func(t *testing.T, viewer client.Object) error {
		return harness.Cluster.Client.Create(t.Context(), viewer, client.DryRunAll)
	}
	bare := func() *viewerv1.PVCViewer {
		viewer := newViewer(namespace, "data")
		viewer.Spec.PodSpec = corev1.PodSpec{}
		return viewer
	}

	type viewer = viewerv1.PVCViewer
	for _, refusal := range []struct {
		field, fault string
		change       func(*viewer)
	}{
		{"metadata.name", "too long", func(v *viewer) { v.Name = strings.Repeat("a", 64) }},
		{"spec.pvc", "empty", func(v *viewer) { v.Spec.PVC = " " }},
		{"spec.pvc", "a path", func(v *viewer) { v.Spec.PVC = "other/data" }},
		{"spec.podSpec.containers", "empty", func(v *viewer) { v.Spec.PodSpec.Containers = []corev1.Container{} }},
		{"spec.podSpec.volumes", "for another claim", func(v *viewer) { v.Spec.PVC = "other" }},
		{"spec.networking.basePrefix", "another app's", func(v *viewer) { v.Spec.Networking.BasePrefix = "/notebook" }},
		{"spec.networking.basePrefix", "another tenant's", func(v *viewer) { v.Spec.Networking.BasePrefix = "/pvcviewers/other/data" }},
		{"spec.networking.basePrefix", "relative", func(v *viewer) { v.Spec.Networking.BasePrefix = "pvcviewers" }},
		{"spec.networking.basePrefix", "empty", func(v *viewer) { v.Spec.Networking.BasePrefix = "" }},
		{"spec.networking.targetPort", "missing", func(v *viewer) { v.Spec.Networking.TargetPort = intstr.IntOrString{} }},
		{"spec.networking.targetPort", "too high", func(v *viewer) { v.Spec.Networking.TargetPort = intstr.FromInt32(70000) }},
		{"spec.networking.rewrite", "relative", func(v *viewer) { v.Spec.Networking.Rewrite = "files" }},
		{"spec.networking.timeout", "without a unit", func(v *viewer) { v.Spec.Networking.Timeout = "30" }},
	} {
		t.Run(refusal.field+" "+refusal.fault, func(t *testing.T) {
			refused := newViewer(namespace, "data")
			refusal.change(refused)
			checkRefused(t, admit(t, refused), refusal.field)
		})
	}

	t.Run("a number that fits no port names its field", func(t *testing.T) {
		err := harness.Cluster.Create(t.Context(), strings.NewReader(`{apiVersion: kubeflow.org/v1alpha1, kind: PVCViewer,
			metadata: {name: huge, namespace: `+namespace+`}, spec: {pvc: data, networking: {targetPort: 99999999999}}}`))
		if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "networking.targetPort") {
			t.Errorf("the answer is: %v", err)
		}
	})

	t.Run("a given pod spec is stored as it is", func(t *testing.T) {
		given := newViewer(namespace, "data")
		harness.Must(t, admit(t, given))
		if want := newViewer(namespace, "data").Spec; !equality.Semantic.DeepEqual(given.Spec.PodSpec, want.PodSpec) || given.Spec.Networking != want.Networking {
			t.Errorf("it became %+v", given.Spec)
		}
	})

	t.Run("File Browser is the default, and learns a generated name", func(t *testing.T) {
		generated := bare()
		generated.Name, generated.GenerateName, generated.Spec.Networking.Rewrite = "", "data-", ""
		harness.Create(t, generated)
		path, server := "/pvcviewers/"+namespace+"/"+generated.Name+"/", generated.Spec.PodSpec.Containers[0]
		if server.Image != "filebrowser/filebrowser:v2.32.0" || !slices.Contains(server.Env, corev1.EnvVar{Name: "FB_BASEURL", Value: path}) {
			t.Errorf("%s has %+v", generated.Name, server)
		}
		if listing := harness.Fetch(t, path, nil, http.StatusOK).Body; !strings.Contains(listing, "README.txt") {
			t.Errorf("the listing is %s", listing)
		}
	})

	t.Run("the operator's file is read for each request, and its volume is not doubled", func(t *testing.T) {
		setDefault("containers: [{name: own, image: example.test/own:1}]\r\nvolumes: [{name: viewer-volume, persistentVolumeClaim: {claimName: any, readOnly: true}}]\r\n")
		defaulted := bare()
		harness.Must(t, admit(t, defaulted))
		if spec := defaulted.Spec.PodSpec; spec.Containers[0].Name != "own" || len(spec.Volumes) != 1 ||
			*spec.Volumes[0].PersistentVolumeClaim != (corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data", ReadOnly: true}) {
			t.Errorf("the pod spec is %+v", spec)
		}
	})

	t.Run("a broken file refuses only the viewers that need it", func(t *testing.T) {
		setDefault("containerz: []")
		if err := admit(t, bare()); err == nil || !strings.Contains(err.Error(), "spec.podSpec is empty") || !strings.Contains(err.Error(), "containerz") {
			t.Errorf("the answer is: %v", err)
		}
		harness.Must(t, admit(t, newViewer(namespace, "data")))
	})
}
