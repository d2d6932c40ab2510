package workspace

import (
	"crypto/sha256"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// These names are stored in clusters, so they can never change.

// With its suffix, a stem of this length makes the longest name that a StatefulSet can have.
const maxStemLength = 43

// childName is for the StatefulSet, the Service and the route. A v1 Notebook's children have the
// Notebook's own name, which may well be "ws-<name>", so this one ends in a digest.
func childName(workspace *v1beta1.Workspace) string {
	stem := "ws-" + strings.ReplaceAll(workspace.Name, ".", "-")
	return withDigest(strings.TrimRight(stem[:min(len(stem), maxStemLength)], "-"), workspace.Name)
}

func accountName(workspace *v1beta1.Workspace) string { return "ws-" + workspace.Name }

func bindingName(workspace *v1beta1.Workspace, role string) string {
	return withDigest(accountName(workspace), workspace.Name+"/"+role)
}

func withDigest(stem, of string) string {
	sum := sha256.Sum256([]byte(of))
	return fmt.Sprintf("%s-%x", stem, sum[:4])
}

func childLabels(workspace *v1beta1.Workspace) map[string]string {
	return map[string]string{v1beta1.WorkspaceNameLabel: workspace.Name}
}

func childMeta(workspace *v1beta1.Workspace, name string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: name}
	routing.CopyMetadata(&metav1.ObjectMeta{Labels: childLabels(workspace)}, &meta)
	return meta
}
