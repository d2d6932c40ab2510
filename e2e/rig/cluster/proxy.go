package cluster

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

// Proxy starts a proxy on loopback that reaches the API server with one controller's rights, through
// the transport that wrap returns. It returns the setting that makes the controller use it.
func (c *Cluster) Proxy(ctx context.Context, name string, wrap func(http.RoundTripper) http.RoundTripper) (setting string, _ error) {
	kubeconfig, err := c.addUser(ctx, fmt.Sprintf("%s-%d", name, controllerRuns.Add(1)), process.Root(name, "config", "base", "role.yaml"))
	if err != nil {
		return "", fmt.Errorf("give the proxy of %s its rights: %w", name, err)
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return "", err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return "", err
	}
	target, err := url.Parse(config.Host)
	if err != nil {
		return "", err
	}
	silent := log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite:   func(request *httputil.ProxyRequest) { request.SetURL(target) },
		Transport: wrap(transport), FlushInterval: -1, ErrorLog: silent,
		// The controller sees a broken stream, as it would without a proxy.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	server.EnableHTTP2, server.Config.ErrorLog = true, silent
	server.StartTLS()
	c.OnStop(func() error { server.CloseClientConnections(); server.Close(); return nil })

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return "KUBECONFIG=" + kubeconfig, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL, CertificateAuthorityData: authority}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}, kubeconfig)
}
