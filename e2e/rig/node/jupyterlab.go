package node

import (
	"cmp"
	"context"
	"net"
	"os"
)

// JupyterLab runs a real JupyterLab under the Pod's NB_PREFIX, as Kubeflow's images do.
func JupyterLab(token string, flags ...string) Program {
	return func(ctx context.Context, pod *Pod) (func(), error) {
		host, port, err := net.SplitHostPort(pod.Address(pod.Ports()[0]))
		if err != nil {
			return nil, err
		}
		args := []string{
			"--no-browser", "--ServerApp.ip=" + host, "--ServerApp.port=" + port, "--ServerApp.port_retries=0",
			"--ServerApp.base_url=" + cmp.Or(pod.Env("NB_PREFIX"), "/"),
			// Nothing may reach beyond this machine.
			"--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly",
		}
		if token == "" {
			args = append(args, "--IdentityProvider.token=") // or it would make one up
		}
		if os.Geteuid() == 0 {
			args = append(args, "--allow-root")
		}
		// In the environment, other users of the machine cannot read the token.
		return runTool(ctx, pod, "jupyter-lab", []string{"JUPYTER_TOKEN=" + token}, append(args, flags...)...)
	}
}
