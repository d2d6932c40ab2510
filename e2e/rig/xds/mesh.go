//go:build istio

// Package xds follows a request through the configuration that istiod sends to each proxy on its way.
// It stands in for Envoy and ztunnel, and fails on anything in that configuration that bears on the
// answer and that it does not understand.
package xds

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Request is an HTTP request. Host is a name or a pod's address, without the port.
type Request struct {
	Method, Host string
	Port         int
	// TLS is for a request to an ingress, with Host as the server name.
	TLS bool
	// URI is the path and query.
	URI    string
	Header http.Header
	// ResponseHeader is what the server will answer with. Only a route's change to it needs one.
	ResponseHeader http.Header
	// Choice is the index of the cluster to take where a route splits requests.
	Choice int
}

// Answer is what becomes of a request.
type Answer struct {
	// Status is 200 if a pod's server receives it, 403 if a proxy's policy refuses it, and 503 if it
	// finds no listener or endpoint.
	Status int
	// Pod, as namespace/name, received it at Port, as Host, URI and Header.
	Pod       string
	Port      int
	Host, URI string
	Header    http.Header
	// ResponseHeader is [Request.ResponseHeader] after the routes' changes.
	ResponseHeader http.Header
	// Caller is the identity with which it reached the last proxy or pod, or empty if that was in plain text.
	Caller string
	// Weights are those of each [Request.Choice], if a route splits requests.
	Weights []int32
	// Timeout is that of the last route that has one.
	Timeout time.Duration
	// Redirect goes with a status of 3xx.
	Redirect Redirect
	// Hops are the proxies that it met, and Cluster the last that one of them chose.
	Hops    []string
	Cluster string
}

// Redirect has an empty Scheme and Host and a zero Port where those of the request stay.
type Redirect struct {
	Scheme, Host string
	Port         int
	URI          string
}

// Mesh is one look at the mesh. It asks for each proxy's configuration once, when it first needs it,
// so take a new look to see a change.
type Mesh struct {
	ctx        context.Context
	connection *grpc.ClientConn
	pods       []corev1.Pod
	services   []corev1.Service
	ztunnel    ztunnel
	proxies    map[string]*envoy
}

// Look reads the cluster's pods and Services, and what istiod has for ztunnel. Call [Mesh.Close] afterwards.
func Look(ctx context.Context, cluster client.Reader, httpAddress, xdsAddress string) (*Mesh, error) {
	var pods corev1.PodList
	var services corev1.ServiceList
	for _, list := range []client.ObjectList{&pods, &services} {
		if err := cluster.List(ctx, list); err != nil {
			return nil, err
		}
	}
	m := &Mesh{ctx: ctx, pods: pods.Items, services: services.Items, proxies: map[string]*envoy{}}
	var err error
	if m.ztunnel, err = fetchZtunnel(ctx, httpAddress); err != nil {
		return nil, fmt.Errorf("read ztunnel's configuration: %w", err)
	}
	m.connection, err = grpc.NewClient("passthrough:///"+xdsAddress, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	return m, err
}

// Close ends the connection to istiod.
func (m *Mesh) Close() { _ = m.connection.Close() }

// Pod returns the first running pod in the namespace that has the label.
func (m *Mesh) Pod(namespace, label, value string) (*corev1.Pod, error) {
	for i, pod := range m.pods {
		if pod.Namespace == namespace && pod.Labels[label] == value && pod.Status.PodIP != "" {
			return &m.pods[i], nil
		}
	}
	return nil, fmt.Errorf("no running pod in %s has %s=%s", namespace, label, value)
}

// Mentions returns an error unless the policies that each pod's proxy has hold the text. It tells
// whether a change has arrived, where other policies may hide its effect.
func (m *Mesh) Mentions(text string, pods ...*corev1.Pod) error {
	_, err := m.follow(Request{}, func(*walk) {
		for _, pod := range pods {
			config := m.ztunnel.text
			switch {
			case isWaypoint(pod):
				config = m.envoyOf(pod, "waypoint").listenerBytes()
			case hasSidecar(pod):
				config = m.envoyOf(pod, "sidecar").listenerBytes()
			}
			if !bytes.Contains(config, []byte(text)) {
				giveUp("the proxy of pod %s/%s does not know %s", pod.Namespace, pod.Name, text)
			}
		}
	})
	return err
}

// gaveUp carries an error out of the walk, every step of which could otherwise only pass it on.
type gaveUp struct{ error }

func giveUp(format string, args ...any) { panic(gaveUp{fmt.Errorf(format, args...)}) }

func must(err error) {
	if err != nil {
		panic(gaveUp{err})
	}
}
