//go:build node && !unit

package kubelet_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// What an operator would write: the shipped overlay, the images' tag and some settings.
const kustomization = `
resources: [%s]
images:
  - {name: notebook-controller, newTag: test}
  - {name: tensorboard-controller, newTag: test}
  - {name: pvcviewer-controller, newTag: test}
  - {name: workspaces-controller, newTag: test}
patches:
  - target: {kind: ConfigMap}
    patch: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: any}
      data: {USE_GATEWAY_API: "true", ENABLE_CULLING: "true", CULL_CODE_SERVER: "true", IDLENESS_CHECK_PERIOD: 2s}
`

func install(ctx context.Context) error {
	overlay, err := filepath.Rel(filepath.Join(dir, "install"), process.Root("config", "overlays", "standalone"))
	if err := errors.Join(err, writeFiles(map[string]string{"install/kustomization.yaml": fmt.Sprintf(kustomization, overlay)})); err != nil {
		return err
	}
	text, err := kubectl(ctx, "kustomize", "install")
	if err != nil {
		return err
	}
	objects, err := cluster.Decode(strings.NewReader(text))
	if err != nil {
		return err
	}
	complete, err := withCertificates(objects)
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, "install.json"))
	if err != nil {
		return err
	}
	for _, object := range complete {
		err = errors.Join(err, json.NewEncoder(file).Encode(object))
	}
	if err := errors.Join(err, file.Close(), harness.Cluster.Create(ctx, strings.NewReader("{apiVersion: v1, kind: Namespace, metadata: {name: kubeflow-workspaces}}"))); err != nil {
		return err
	}
	if _, err := kubectl(ctx, "apply", "--server-side", "--filename=install.json"); err != nil {
		return err
	}
	if _, err := kubectl(ctx, "wait", "deployments", "--all", "--all-namespaces", "--for=condition=Available", "--timeout=5m"); err != nil {
		pods, _ := kubectl(ctx, "describe", "pods", "--all-namespaces")
		return fmt.Errorf("%w\n%s\n%s", err, pods, tail(kubelet.Log()))
	}
	return nil
}

// withCertificates does cert-manager's job: it replaces each Certificate with its Secret, and puts
// the certificate into the webhook configurations that ask for it.
func withCertificates(objects []*unstructured.Unstructured) ([]any, error) {
	var complete []any
	issued := map[string]string{}
	for _, object := range objects {
		if object.GetKind() != "Certificate" {
			continue
		}
		names, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "dnsNames")
		secret, _, _ := unstructured.NestedString(object.Object, "spec", "secretName")
		certificate, key, err := cert.GenerateSelfSignedCertKey(names[0], nil, names)
		if err != nil {
			return nil, err
		}
		issued[object.GetNamespace()+"/"+object.GetName()] = base64.StdEncoding.EncodeToString(certificate)
		complete = append(complete, &corev1.Secret{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: secret},
			Data: map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key},
		})
	}
	for _, object := range objects {
		webhooks, _ := object.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			fields, _ := webhook.(map[string]any)
			if err := unstructured.SetNestedField(fields, issued[object.GetAnnotations()["cert-manager.io/inject-ca-from"]], "clientConfig", "caBundle"); err != nil {
				return nil, err
			}
		}
		if object.GroupVersionKind().Group != "cert-manager.io" {
			complete = append(complete, object)
		}
	}
	return complete, nil
}

func tail(log string) string { return log[max(0, len(log)-6000):] }
