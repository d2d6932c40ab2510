// Package urlpath says where Kubeflow's viewers and Workspaces answer. Its web apps build these paths
// too, so they can never change. Each ends in a slash. A Notebook's is routing.NotebookPath.
package urlpath

import "strings"

// Tensorboard is where a Tensorboard answers.
func Tensorboard(namespace, name string) string {
	return "/tensorboard/" + namespace + "/" + name + "/"
}

// PVCViewer is where a PVCViewer with the given spec.networking.basePrefix answers.
func PVCViewer(basePrefix, namespace, name string) string {
	return strings.TrimSuffix(basePrefix, "/") + "/" + namespace + "/" + name + "/"
}

// Workspace is where one port of a Workspace answers.
func Workspace(namespace, name, portID string) string {
	return "/workspace/connect/" + namespace + "/" + name + "/" + portID + "/"
}
