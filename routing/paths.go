package routing

// NotebookPath is where a Kubeflow Notebook answers. It ends in a slash. Kubeflow's web apps build
// this path too, so it can never change.
func NotebookPath(namespace, name string) string {
	return "/notebook/" + namespace + "/" + name + "/"
}
