//go:build istio

package istiod

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// registerWebhooks installs the chart's webhooks. istiod serves them in plain HTTP here, and the API
// server calls only HTTPS, so a proxy stands between the two.
func (d *Istiod) registerWebhooks(ctx context.Context, chart []*unstructured.Unstructured) error {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: d.HTTPAddress})
	proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the answer's first bytes close the request's body. If the proxy has yet to read its end, it cuts the answer off.
		_ = http.NewResponseController(w).EnableFullDuplex()
		forward.ServeHTTP(w, r)
	}))
	d.cluster.OnStop(func() error { proxy.CloseClientConnections(); proxy.Close(); return nil })
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}))

	for _, configuration := range chart {
		if !strings.HasSuffix(configuration.GetKind(), "WebhookConfiguration") {
			continue
		}
		webhooks, _ := configuration.Object["webhooks"].([]any)
		for _, entry := range webhooks {
			webhook, _ := entry.(map[string]any)
			path, _, _ := unstructured.NestedString(webhook, "clientConfig", "service", "path")
			webhook["clientConfig"] = map[string]any{"url": proxy.URL + path, "caBundle": authority}
			webhook["failurePolicy"], webhook["timeoutSeconds"] = "Fail", int64(30)
			if path == "/validate" {
				// This chart validates only what is labelled with its revision, and leaves the rest to another.
				delete(webhook, "objectSelector")
			}
		}
		if err := d.cluster.Client.Create(ctx, configuration); err != nil {
			return fmt.Errorf("register %s: %w", configuration.GetName(), err)
		}
	}
	return nil
}
