package publish

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeflowrouting/kubeflow-routing/routing/ambient"
)

// Option is an optional part of a [Publisher].
type Option func(*options)

type options struct {
	name       string
	namespaces []string
	ambient    ambient.Options
	takeover   Takeover
}

// WithName tells apart several publishers for one kind of owner, each of which then keeps only its own
// routes and policies. The name is a DNS label, and is stored on those, so it must not change. Default none.
func WithName(name string) Option {
	return func(o *options) { o.name = name }
}

// WithNamespaces lets the publisher write in namespaces besides the owner's: a route whose
// [routing.Route.Namespace] is one of them, and the ReferenceGrant for a back end in one of them. Tenants
// must not be able to write routes or grants there. A cluster-scoped owner needs no list. Default none.
func WithNamespaces(namespaces ...string) Option {
	return func(o *options) { o.namespaces = append(o.namespaces, namespaces...) }
}

// WithAmbient says where ambient authorization reads Services and pods. Default the API server.
func WithAmbient(readers ambient.Options) Option {
	return func(o *options) { o.ambient = readers }
}

// WithTakeover lets publishing and withdrawing find the same existing objects.
func WithTakeover(takeover Takeover) Option {
	return func(o *options) { o.takeover = takeover }
}

func (o options) validate() error {
	if causes := validation.IsDNS1123Label(o.name); o.name != "" && len(causes) > 0 {
		return fmt.Errorf("WithName(%q): %s", o.name, strings.Join(causes, "; "))
	}
	for _, namespace := range o.namespaces {
		if causes := validation.IsDNS1123Label(namespace); len(causes) > 0 {
			return fmt.Errorf("WithNamespaces(%q): %s", namespace, strings.Join(causes, "; "))
		}
	}
	return nil
}
