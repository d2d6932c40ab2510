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

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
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

func startServer(ctx context.Context, options cluster.Options) (*server, error) {
	started, err := cluster.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &server{started}
	if err := errors.Join(s.Create(ctx, manifest("cluster", "", "")), s.createNamespaces(ctx), s.startGateway(ctx)); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func withServer(ctx context.Context, options cluster.Options, use func(*server) error) error {
	s, err := startServer(ctx, options)
	if err != nil {
		return err
	}
	err = use(s)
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

func namespaceOf(i int) string { return fmt.Sprintf("team-%02d", i%namespaces) }

func (s *server) createNamespaces(ctx context.Context) error {
	return inParallel(ctx, namespaces, func(i int) error { return s.Create(ctx, manifest("namespace", namespaceOf(i), "")) })
}

func (s *server) createOwners(ctx context.Context, of scenario, count int) ([]*unstructured.Unstructured, error) {
	owners := make([]*unstructured.Unstructured, count)
	return owners, inParallel(ctx, count, func(i int) (err error) {
		owners[i], err = s.createOwner(ctx, of, namespaceOf(i), fmt.Sprintf("server-%05d", i))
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

func inParallel(ctx context.Context, count int, do func(int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := 0; i < count && running.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	return errors.Join(group.Wait(), ctx.Err())
}
