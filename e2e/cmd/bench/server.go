package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

const (
	namespaces = 20
	workers    = 8
)

//go:embed objects
var objects embed.FS

// childKinds is in the order in which the controllers create them.
var childKinds = []schema.GroupVersionKind{
	{Version: "v1", Kind: "ServiceAccount"},
	{Group: "apps", Version: "v1", Kind: "StatefulSet"},
	{Group: "apps", Version: "v1", Kind: "Deployment"},
	{Version: "v1", Kind: "Service"},
	{Group: "security.istio.io", Version: "v1", Kind: "AuthorizationPolicy"},
	{Group: "networking.istio.io", Version: "v1", Kind: "VirtualService"},
	{Group: "gateway.networking.k8s.io", Version: "v1", Kind: "HTTPRoute"},
}

// server is an API server whose HTTPRoutes get accepted.
type server struct{ *cluster.Cluster }

// bare leaves the processors to the API server and the controller.
var bare = cluster.Options{WithoutControllerManager: true, WithoutTraefik: true, StreamLists: true}

func withServer(ctx context.Context, options cluster.Options, use func(*server) error) error {
	started, err := cluster.Start(ctx, options)
	if err != nil {
		return err
	}
	s := &server{started}
	if err = errors.Join(s.Create(ctx, manifest("cluster", "", "")), s.startGateway(ctx)); err == nil {
		err = use(s)
	}
	return errors.Join(err, s.Stop())
}

// manifest fills in the namespace, the name, and any further pairs of placeholder and value.
func manifest(file, namespace, name string, more ...string) *strings.Reader {
	text, err := objects.ReadFile("objects/" + file + ".yaml")
	if err != nil {
		panic(err) // the files are part of the program
	}
	return strings.NewReader(strings.NewReplacer(append(more, "VARIABLES", variables(), "NAMESPACE", namespace, "NAME", name)...).Replace(string(text)))
}

func namespaceOf(prefix string, i int) string { return fmt.Sprintf("%s-%02d", prefix, i%namespaces) }

func (s *server) createNamespaces(ctx context.Context, prefix string) error {
	return inParallel(ctx, namespaces, func(i int) error { return s.Create(ctx, manifest("namespace", namespaceOf(prefix, i), "")) })
}

func (s *server) createOwners(ctx context.Context, of scenario, prefix string, count int) ([]*unstructured.Unstructured, error) {
	if err := s.createNamespaces(ctx, prefix); err != nil {
		return nil, err
	}
	owners := make([]*unstructured.Unstructured, count)
	return owners, inParallel(ctx, count, func(i int) (err error) {
		owners[i], err = s.createOwner(ctx, of, namespaceOf(prefix, i), fmt.Sprintf("server-%05d", i))
		return err
	})
}

func (s *server) createOwner(ctx context.Context, of scenario, namespace, name string) (*unstructured.Unstructured, error) {
	decoded, err := cluster.Decode(manifest(of.kind, namespace, name, "CLAIM", of.claim()))
	if err != nil {
		return nil, err
	}
	return decoded[0], s.Client.Create(ctx, decoded[0])
}

func variables() string {
	if *padding <= 0 {
		return "null"
	}
	return fmt.Sprintf("[{name: PADDING, value: %s}]", strings.Repeat("x", *padding))
}

func (s *server) list(ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	err := s.Client.List(ctx, list, options...)
	return list.Items, err
}

// remove deletes the owners, and their children, which no garbage collector would.
func (s *server) remove(ctx context.Context, prefix string, owner *unstructured.Unstructured) error {
	return inParallel(ctx, namespaces, func(i int) error {
		in := client.InNamespace(namespaceOf(prefix, i))
		errs := []error{s.Client.DeleteAllOf(ctx, owner.DeepCopy(), in)}
		for _, kind := range childKinds {
			children := &unstructured.Unstructured{}
			children.SetGroupVersionKind(kind)
			errs = append(errs, s.Client.DeleteAllOf(ctx, children, in, client.HasLabels{owned.OwnerKindLabel}))
		}
		return errors.Join(errs...)
	})
}

func inParallel(ctx context.Context, count int, do func(int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := 0; i < count && running.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	return errors.Join(group.Wait(), ctx.Err())
}
