package routing

// Kubeflow's web apps build these paths too, so they can never change. Each ends in a slash.

// NotebookPath is where a Notebook answers.
func NotebookPath(namespace, name string) string {
	return "/notebook/" + namespace + "/" + name + "/"
}

// TensorboardPath is where a Tensorboard answers.
func TensorboardPath(namespace, name string) string {
	return "/tensorboard/" + namespace + "/" + name + "/"
}

// PVCViewerPath is where a PVCViewer with the given spec.networking.basePrefix answers.
func PVCViewerPath(basePrefix, namespace, name string) string {
	return withSlash(basePrefix) + namespace + "/" + name + "/"
}

// WorkspacePath is where one port of a Workspace answers.
func WorkspacePath(namespace, name, portID string) string {
	return "/workspace/connect/" + namespace + "/" + name + "/" + portID + "/"
}
