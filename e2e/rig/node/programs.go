package node

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// Images gives the program for each image whose name contains the key.
type Images map[string]Program

// RealServers returns the images that a real server stands in for. An empty token lets anyone into
// JupyterLab, as in Kubeflow's images, which rely on the mesh.
func RealServers(jupyterToken string) Images {
	return Images{
		"jupyterlab":  JupyterLab(jupyterToken),
		"tensorflow":  TensorBoard,
		"filebrowser": FileServer,
	}
}

// Or returns an [Options.ProgramFor] that gives all other images the fallback.
func (images Images) Or(fallback Program) func(*corev1.Pod) Program {
	return func(pod *corev1.Pod) Program {
		for part, program := range images {
			if strings.Contains(pod.Spec.Containers[0].Image, part) {
				return program
			}
		}
		return fallback
	}
}

// Serve returns a program that answers on each of the Pod's ports, from within this process.
func Serve(handlerFor func(pod *Pod, port int32) http.Handler) Program {
	return func(_ context.Context, pod *Pod) (func(), error) {
		var servers []*http.Server
		stop := func() {
			for _, server := range servers {
				_ = server.Close()
			}
		}
		for _, port := range pod.Ports() {
			listener, err := net.Listen("tcp", pod.Address(port))
			if err != nil {
				stop()
				return nil, err
			}
			server := &http.Server{Handler: handlerFor(pod, port), ReadHeaderTimeout: time.Minute}
			servers = append(servers, server)
			go func() { _ = server.Serve(listener) }()
		}
		return stop, nil
	}
}

// runTool runs a program from environment.yml, with all its files in the Pod's folder, and waits
// until it listens on the Pod's first port.
func runTool(ctx context.Context, pod *Pod, tool string, env []string, args ...string) (func(), error) {
	home := filepath.Join(pod.Dir, "home")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	command := exec.Command(process.Tool(tool), args...)
	command.Dir = home
	command.Env = append([]string{"HOME=" + home, "TMPDIR=" + pod.Dir, "PATH=" + process.Tool("") + ":" + os.Getenv("PATH")}, env...)
	running, err := process.Start(command, filepath.Join(pod.Dir, tool+".log"))
	if err != nil {
		return nil, err
	}
	if err := running.Await(ctx, func() bool { return process.Listening(pod.Address(pod.Ports()[0])) }); err != nil {
		running.Kill()
		return nil, err
	}
	return running.Stop, nil
}
