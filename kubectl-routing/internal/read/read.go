// Package read is the plugin's only way to the cluster. It has no method that writes.
package read

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/podenv"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

const pageSize = 500

// Cluster caches each read, so that one command sees one state of each object.
type Cluster struct {
	Mapper meta.RESTMapper

	server  client.Reader
	answers map[cacheKey]cachedResult
	failure error
	// indexes is nil unless the cluster is read in bulk.
	indexes    map[indexKey]*index
	everywhere bool
}

type cacheKey struct {
	goType   reflect.Type
	kind     schema.GroupVersionKind
	key      client.ObjectKey
	selector string
}

type cachedResult struct {
	object runtime.Object
	err    error
}

// Connect uses kubectl's flags, kubeconfig and cache of discovery.
func Connect(flags genericclioptions.RESTClientGetter) (*Cluster, error) {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // requests go one at a time
	mapper, err := flags.ToRESTMapper()
	if err != nil {
		return nil, err
	}
	// Without this, a server that is down would look like one that serves no kinds.
	if _, err := mapper.RESTMapping(schema.GroupKind{Kind: "Namespace"}); err != nil {
		return nil, fmt.Errorf("ask %s for its kinds: %w", config.Host, err)
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), routing.AddToScheme(scheme), securityv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	server, err := client.New(config, client.Options{Scheme: scheme, Mapper: mapper})
	return &Cluster{Mapper: mapper, server: server, answers: map[cacheKey]cachedResult{}}, err
}

// Failure returns the first error that was not about a missing object, kind or permission. After
// one, no conclusion can be trusted.
func (c *Cluster) Failure() error { return c.failure }

// Absent reports whether an error means that there is no such object, or no such kind.
func Absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// Get implements [client.Reader].
func (c *Cluster) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if c.getIndexed(key, into) {
		return nil
	}
	return c.once(cacheKey{key: key}, into, func() error { return c.server.Get(ctx, key, into) })
}

// List implements [client.Reader]. It reads in pages, and a kind that is not installed has no objects.
func (c *Cluster) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	chosen := (&client.ListOptions{Limit: pageSize}).ApplyOptions(options)
	asked := cacheKey{key: client.ObjectKey{Namespace: chosen.Namespace}, selector: fmt.Sprint(chosen.LabelSelector, chosen.FieldSelector)}
	return c.once(asked, into, func() error {
		if all := c.indexFor(ctx, into, chosen); all != nil {
			return meta.SetList(into, all.find(chosen.Namespace, chosen.LabelSelector))
		}
		all, err := c.listPages(ctx, into, *chosen)
		if err != nil {
			return err
		}
		return meta.SetList(into, all)
	})
}

func (c *Cluster) listPages(ctx context.Context, empty client.ObjectList, options client.ListOptions) (all []runtime.Object, _ error) {
	for {
		page := empty.DeepCopyObject().(client.ObjectList) //nolint:forcetypeassert // a copy has its original's type
		if err := c.server.List(ctx, page, &options); Absent(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		items, err := meta.ExtractList(page)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return all, nil
		}
	}
}

// RequireNamespace returns an error if the namespace is known not to exist.
func (c *Cluster) RequireNamespace(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}); Absent(err) {
		return err
	}
	return nil
}

// ConfigMaps takes a missing ConfigMap as empty only if a pod would.
func (c *Cluster) ConfigMaps(ctx context.Context, namespace string) podenv.ConfigMaps {
	return func(name string, optional bool) (map[string]string, error) {
		found := &corev1.ConfigMap{}
		err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, found)
		if optional && Absent(err) {
			return nil, nil
		}
		return found.Data, err
	}
}

func (c *Cluster) once(asked cacheKey, into runtime.Object, ask func() error) error {
	asked.goType, asked.kind = reflect.TypeOf(into), into.GetObjectKind().GroupVersionKind()
	if known, found := c.answers[asked]; found {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(known.object).Elem())
		return known.err
	}
	if c.failure != nil {
		return c.failure
	}
	err := ask()
	if err != nil && !Absent(err) && !apierrors.IsForbidden(err) {
		c.failure = err
	}
	c.answers[asked] = cachedResult{into, err}
	return err
}
