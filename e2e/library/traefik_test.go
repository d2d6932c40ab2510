package library_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// The client or Traefik adds these, whatever the route.
var addedHeaders = []string{"Accept-Encoding", "User-Agent", "X-Real-Ip", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Port", "X-Forwarded-Proto", "X-Forwarded-Server"}

// received is a request as a back end saw it.
type received struct {
	Backend   routing.Backend
	Host, URI string
	Header    http.Header
}

// prepareTraefik makes the gateways, and a server for each port of the Services. Both gateways are
// Traefik's one entry point, so a request cannot tell them apart.
func prepareTraefik(t *testing.T, services routemodel.Services) {
	c := harness.Cluster.Client
	routemodel.CreateNamespaces(t, c)
	for _, gateway := range []string{routemodel.Public, routemodel.Inner} {
		namespace, name, _ := strings.Cut(gateway, "/")
		spec := harness.Await[gatewayv1.Gateway](t, "kubeflow", "kubeflow-gateway").Spec
		routemodel.Create(t, c, &gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec})
	}
	for key, ports := range services {
		service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
		// A slice of IP addresses refuses loopback.
		slice := &discoveryv1.EndpointSlice{
			ObjectMeta:  metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{discoveryv1.LabelServiceName: key.Name}},
			AddressType: discoveryv1.AddressTypeFQDN,
			Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{process.Loopback}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
		}
		for _, port := range ports {
			name := fmt.Sprint("http-", port)
			service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: name, Port: port})
			slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &name, Port: new(serve(t, routing.Backend{Namespace: key.Namespace, Name: key.Name, Port: port}))})
		}
		routemodel.Create(t, c, service, slice)
	}
}

func serve(t *testing.T, as routing.Backend) (port int32) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, name := range addedHeaders {
			r.Header.Del(name)
		}
		maps.Copy(w.Header(), routemodel.ServerHeader())
		_ = json.NewEncoder(w).Encode(received{as, r.Host, r.RequestURI, r.Header})
	}))
	t.Cleanup(server.Close)
	return int32(netip.MustParseAddrPort(server.Listener.Addr().String()).Port())
}

// traefikGives repeats a request that is split. Traefik takes turns by weight, so whole rounds show the shares exactly.
func traefikGives(t *testing.T, in routemodel.Request, want routemodel.Answer) error {
	want, repeats := want.OnServices(), 1
	want.Timeout = 0 // which Traefik ignores
	if len(want.Backends) > 1 {
		repeats = 0
		for share := range maps.Values(want.Backends) {
			repeats += 2 * int(share)
		}
	}
	counts := routemodel.Shares{}
	for range repeats {
		got := askTraefik(t, in)
		for backend := range got.Backends {
			counts[backend]++
		}
		got.Backends = want.Backends
		if diff := routemodel.Diff(want, got); diff != "" {
			return fmt.Errorf("%+v:\n%s", in, diff)
		}
	}
	return harness.Expect(maps.Equal(counts.Reduced(), want.Backends), "%+v goes to %v, not %v", in, counts, want.Backends)
}

func askTraefik(t *testing.T, in routemodel.Request) routemodel.Answer {
	t.Helper()
	header := in.Header.Clone()
	header.Set("Host", in.Host)
	got, err := harness.Do(t.Context(), http.MethodGet, harness.Cluster.GatewayURL+in.Path+in.Query, header, "")
	harness.Must(t, err)
	switch got.Status {
	case http.StatusNotFound:
		return routemodel.Answer{}
	case http.StatusOK:
		var seen received
		harness.Must(t, json.Unmarshal([]byte(got.Body), &seen))
		return routemodel.Answer{
			Backends: routemodel.Shares{seen.Backend: 1}, Host: seen.Host, URI: seen.URI, Header: seen.Header, ResponseHeader: routemodel.ChangeableIn(got.Header),
		}
	}
	location, err := url.Parse(got.Header.Get("Location"))
	harness.Must(t, err)
	host := location.Hostname()
	if host == in.Host {
		host = ""
	}
	port, _ := strconv.Atoi(location.Port())
	if port == 443 {
		port = 0 // the scheme's own
	}
	return routemodel.RedirectTo(got.Status, location.Scheme, host, int32(port), location.RequestURI())
}
