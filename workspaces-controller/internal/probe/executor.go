package probe

import (
	"context"
	"fmt"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/podtemplate"
)

// An exec over WebSocket is a get, and one over SPDY a create.
//
// +kubebuilder:rbac:groups="",resources=pods/exec,verbs=get;create

// Streams are a command's standard streams.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Executor runs a command in a Workspace's container, until it ends or ctx does.
type Executor interface {
	Exec(ctx context.Context, pod types.NamespacedName, command []string, streams Streams) error
}

type podExecutor struct {
	config *rest.Config
	core   rest.Interface
}

// NewExecutor returns an executor that goes through the API server.
func NewExecutor(config *rest.Config) (Executor, error) {
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("make a client for exec: %w", err)
	}
	return podExecutor{config: config, core: core.RESTClient()}, nil
}

func (e podExecutor) Exec(ctx context.Context, pod types.NamespacedName, command []string, streams Streams) error {
	options := &corev1.PodExecOptions{Container: podtemplate.Container, Command: command, Stdin: true, Stdout: true, Stderr: true}
	url := e.core.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").VersionedParams(options, scheme.ParameterCodec).URL()
	webSocket, err := remotecommand.NewWebSocketExecutor(e.config, http.MethodGet, url.String())
	if err != nil {
		return err
	}
	spdy, err := remotecommand.NewSPDYExecutor(e.config, http.MethodPost, url)
	if err != nil {
		return err
	}
	either, err := remotecommand.NewFallbackExecutor(webSocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return err
	}
	return either.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: streams.Stdin, Stdout: streams.Stdout, Stderr: streams.Stderr})
}
