// Package routemodel makes seeded random routes and requests, and says what should become of each request.
//
// It models three readers, which share no matching or rewriting code: the Route as it is documented,
// Istio on a VirtualService, and the Gateway API on an HTTPRoute. The last two match with
// internal/match, so whatever checks them against a real gateway checks the kubectl plugin too.
package routemodel

import (
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Request is a GET that arrives at a gateway, or leaves a sidecar if that is [Mesh]. Query is empty or starts with "?".
type Request struct {
	Gateway, Host, Path, Query string
	Header                     http.Header
}

// Answer is what becomes of a request. The zero value is a 404.
type Answer struct {
	// Backends get it with Host, URI and Header.
	Backends  Shares
	Host, URI string
	Header    http.Header
	Timeout   time.Duration
	// ResponseHeader is what the client gets of the back end's [ServerHeader].
	ResponseHeader http.Header
	// Redirect is "<code> <scheme> <host> <port> <path and query>".
	Redirect string
}

// ServerHeader returns the header with which every back end answers.
func ServerHeader() http.Header {
	return http.Header{"X-One": {"from the server"}, "X-Three": {"from the server"}, "X-Five": {"from the server"}}
}

// ChangeableIn returns the part of a real response's header that the routes may change.
func ChangeableIn(response http.Header) http.Header {
	header := http.Header{}
	for _, name := range changedHeaders {
		for _, value := range response.Values(name) {
			header.Add(name, value)
		}
	}
	return header
}

// Shares say how requests are split. A key has its namespace and no weight, and a Service has no kind.
type Shares map[routing.Backend]int32

// Reduced returns the same split in the smallest numbers.
func (s Shares) Reduced() Shares {
	var divisor int32
	for _, share := range s {
		for share != 0 {
			divisor, share = share, divisor%share
		}
	}
	reduced := Shares{}
	for backend, share := range s {
		reduced[backend] = share / max(divisor, 1)
	}
	return reduced
}

// RedirectTo takes no scheme, no host and a zero port where those of the request stay.
func RedirectTo(code int, scheme, host string, port int32, uri string) Answer {
	return Answer{Redirect: fmt.Sprintf("%d %s %s %d %s", code, scheme, host, port, uri)}
}

// Diff is empty if the answers are the same.
func Diff(want, got Answer) string {
	if reflect.DeepEqual(want, got) {
		return "" // much quicker
	}
	return cmp.Diff(want, got, cmpopts.EquateEmpty())
}

func (r Request) forMatching() match.Request {
	return match.Request{Method: http.MethodGet, Host: r.Host, Path: r.Path, Header: r.Header}
}

func matchesHost(patterns []string, host string) bool {
	_, found := match.Host(patterns, host)
	return found
}

func changed(header http.Header, remove []string, set, add map[string]string, read func(string) string) http.Header {
	header = header.Clone()
	for _, name := range remove {
		header.Del(name)
	}
	for name, value := range set {
		header.Set(name, read(value))
	}
	for name, value := range add {
		header.Add(name, read(value))
	}
	return header
}
