package trace

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// Target is a URL or an object.
type Target struct {
	request        *match.Request
	address        address
	resource, name string
}

// address has what a URL says of the listener. Each field is zero if it says nothing.
type address struct {
	scheme string
	port   int32
}

// ParseTarget takes a URL with or without its scheme, a path, KIND/NAME, or KIND and NAME.
func ParseTarget(args []string) (Target, error) {
	var parts []string
	for _, arg := range args {
		parts = append(parts, strings.TrimSpace(arg))
	}
	text := strings.Join(parts, "/")
	resource, name, _ := strings.Cut(text, "/")
	isObject := resource != "" && name != "" && !strings.Contains(name, "/") && !strings.ContainsAny(text, ":?#")
	switch {
	case isObject:
		return Target{resource: strings.ToLower(resource), name: name}, nil
	case len(args) > 1:
	case strings.HasPrefix(text, "/") || strings.HasPrefix(name, "/") && strings.HasSuffix(resource, ":"):
		return parseURL(text)
	case strings.ContainsAny(resource, ".:") || strings.EqualFold(resource, "localhost"):
		return parseURL("//" + text)
	}
	return Target{}, fmt.Errorf("%q is neither KIND/NAME, as in notebook/lab, nor a URL or a path that starts with /", WithoutQuery(text))
}

// WithoutQuery cuts off what may hold a token.
func WithoutQuery(text string) string {
	if i := strings.IndexAny(text, "?#"); i >= 0 {
		return text[:i]
	}
	return text
}

// A WebSocket starts as an HTTP request.
var schemes = map[string]string{"": "", "http": "http", "ws": "http", "https": "https", "wss": "https"}

func parseURL(text string) (Target, error) {
	text, _, _ = strings.Cut(text, "#") // a browser does not send it
	parsed, err := url.Parse(text)
	if err != nil {
		// Its own message would repeat the URL, which may hold a token.
		return Target{}, fmt.Errorf("the URL cannot be read: %w", errors.Unwrap(err))
	}
	scheme, known := schemes[parsed.Scheme]
	if !known || scheme != "" && parsed.Hostname() == "" {
		return Target{}, errors.New("a URL has a host, and its scheme is https, http, wss or ws")
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "0"), 10, 16)
	if err != nil {
		return Target{}, fmt.Errorf("the URL's port is %s: it takes a number up to 65535", parsed.Port())
	}
	request := &match.Request{Host: strings.ToLower(parsed.Hostname()), Path: cmp.Or(parsed.EscapedPath(), "/"), Query: parsed.Query(), Header: http.Header{}}
	return Target{request: request, address: address{scheme, int32(port)}}, nil
}

// reference names an object that may not exist.
type reference struct {
	kind schema.GroupVersionKind
	key  client.ObjectKey
}

func (t *tracer) resolve(resource string, key client.ObjectKey) (reference, error) {
	full, partial := schema.ParseResourceArg(resource)
	kind, err := t.cluster.Mapper.KindFor(partial.WithVersion(""))
	if err != nil && full != nil {
		kind, err = t.cluster.Mapper.KindFor(*full)
	}
	if meta.IsNoMatchError(err) {
		return reference{}, fmt.Errorf("the server has no resource type %q; if that is a host, put https:// before it", resource)
	} else if err != nil {
		return reference{}, err
	}
	mapping, err := t.cluster.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err == nil && mapping.Scope.Name() == meta.RESTScopeNameRoot {
		key.Namespace = ""
	}
	return reference{kind, key}, err
}

// ownerOfPath knows Kubeflow's paths, so that a URL leads to its object even when there is no route.
func (t *tracer) ownerOfPath(path string) (reference, bool) {
	segments := strings.Split(path, "/")
	for _, kind := range routes.Kinds {
		for i := 1; i+1 < len(segments); i++ {
			key := client.ObjectKey{Namespace: segments[i], Name: segments[i+1]}
			if strings.HasPrefix(path+"/", kind.Path(key.Namespace, key.Name)) && len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) == 0 {
				found, err := t.resolve(routes.Label(kind.GroupKind), key)
				return found, err == nil
			}
		}
	}
	return reference{}, false
}
