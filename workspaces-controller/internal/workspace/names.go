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
func childName(workspace string) string {
	stem := "ws-" + strings.ReplaceAll(workspace, ".", "-")
	return withDigest(strings.TrimRight(stem[:min(len(stem), maxStemLength)], "-"), workspace)
}

func accountName(workspace string) string { return "ws-" + workspace }

func bindingName(workspace, role string) string {
	return withDigest(accountName(workspace), workspace+"/"+role)
}

func withDigest(stem, of string) string {
	sum := sha256.Sum256([]byte(of))
	return fmt.Sprintf("%s-%x", stem, sum[:4])
}

func childLabels(workspace string) map[string]string {
	return map[string]string{v1beta1.WorkspaceNameLabel: workspace}
}

func childMeta(workspace, name string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: name}
	routing.CopyMetadata(&metav1.ObjectMeta{Labels: childLabels(workspace)}, &meta)
	return meta
}
