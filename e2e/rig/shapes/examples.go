package shapes

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/routemodel"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const (
	sharedHost = "kubeflow.example"
	tenant     = routemodel.Tenant
	platform   = routemodel.Platform
)

// Example is a request and its answer.
type Example struct {
	Request routemodel.Request
	Answer  routemodel.Answer
	// Original says what the original does instead, where that differs.
	Original string
}

type request routemodel.Request

// get takes "<host>/<path>?<query>", where the host may be left out for the shared one.
func get(address string) request {
	host, uri, _ := strings.Cut(address, "/")
	path, _, _ := strings.Cut(uri, "?")
	return request{Gateway: routemodel.Public, Host: cmp.Or(host, sharedHost), Path: "/" + path, Query: uri[len(path):], Header: http.Header{}}
}

func (r request) at(gateway string) request {
	r.Gateway = gateway
	return r
}

func (r request) with(name, value string) request {
	r.Header = r.Header.Clone()
	r.Header.Set(name, value)
	return r
}

// target is where requests end up, and what they have gained by then.
type target struct {
	backends routemodel.Shares
	host     string
	header   http.Header
	timeout  time.Duration
}

func service(namespace, name string, port int32) target {
	return target{backends: routemodel.Shares{{Namespace: namespace, Name: name, Port: port}: 1}}
}

// shared gives each of the tenant's Services its percentage.
func shared(port int32, percent map[string]int32) target {
	backends := routemodel.Shares{}
	for name, share := range percent {
		backends[routing.Backend{Namespace: tenant, Name: name, Port: port}] = share
	}
	return target{backends: backends}
}

func (t target) withHeader(name, value string) target {
	header := http.Header{}
	maps.Copy(header, t.header)
	header.Set(name, value)
	t.header = header
	return t
}

func (t target) within(timeout time.Duration) target {
	t.timeout = timeout
	return t
}

func (r request) reaches(to target) Example { return r.reachesAs(to, r.Path+r.Query) }

func (r request) reachesAs(to target, uri string) Example {
	header := r.Header.Clone()
	maps.Copy(header, to.header)
	return Example{Request: routemodel.Request(r), Answer: routemodel.Answer{
		Backends: to.backends.Reduced(), Host: cmp.Or(to.host, r.Host), URI: uri, Header: header, Timeout: to.timeout, ResponseHeader: routemodel.ServerHeader(),
	}}
}

func (r request) isNotFound() Example { return Example{Request: routemodel.Request(r)} }

func (r request) gainsASlash() Example {
	return Example{Request: routemodel.Request(r), Answer: routemodel.RedirectTo(http.StatusFound, "", "", 0, r.Path+"/"+r.Query)}
}

func (e Example) whereTheOriginal(does string) Example {
	e.Original = does
	return e
}
