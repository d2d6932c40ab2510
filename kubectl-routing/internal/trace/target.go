package trace

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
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
	resource, name string
}

// ParseTarget takes a URL, a path, KIND/NAME, or KIND and NAME.
func ParseTarget(args []string) (Target, error) {
	var parts []string
	for _, arg := range args {
		parts = append(parts, strings.TrimSpace(arg))
	}
	text := strings.Join(parts, "/")
	resource, name, _ := strings.Cut(text, "/")
	if len(args) == 1 && (strings.HasPrefix(text, "/") || strings.Contains(text, "://")) {
		return parseURL(text)
	}
	if resource == "" || name == "" || strings.Contains(name, "/") {
		return Target{}, fmt.Errorf("%q is neither KIND/NAME, as in notebook/lab, nor a URL that starts with https://, http:// or /", text)
	}
	return Target{resource: strings.ToLower(resource), name: name}, nil
}

func parseURL(text string) (Target, error) {
	address, err := url.Parse(text)
	if err != nil {
		// Its own message would repeat the URL, which may hold a token.
		return Target{}, fmt.Errorf("the URL cannot be read: %w", errors.Unwrap(err))
	}
	if web := address.Scheme == "http" || address.Scheme == "https"; !strings.HasPrefix(text, "/") && (!web || address.Host == "") {
		return Target{}, errors.New("a URL starts with https:// or http:// and a host, or with /")
	}
	path := address.EscapedPath()
	if path == "" {
		path = "/"
	}
	return Target{request: &match.Request{Host: strings.ToLower(address.Hostname()), Path: path, Query: address.Query(), Header: http.Header{}}}, nil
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
		return reference{}, fmt.Errorf("the server has no resource type %q", resource)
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
