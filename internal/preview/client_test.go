package preview

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func TestWritesStayInMemoryAndAddUp(t *testing.T) {
	service := func(name string) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name}}
	}
	stored := service("lab")
	stored.Spec.Type = corev1.ServiceTypeNodePort
	server := fake.NewClientBuilder().WithObjects(stored).Build()
	c, writes := newMemoryClient(server, server), &journal{}
	ctx := context.WithValue(t.Context(), journalKey{}, writes)
	patch := func(name, text string) error {
		return c.Patch(ctx, service(name), client.RawPatch(types.MergePatchType, []byte(text)))
	}
	get := func(name string) error {
		return c.server.Get(ctx, client.ObjectKeyFromObject(service(name)), service(name))
	}
	check := func(want string, results ...bool) {
		t.Helper()
		for i, ok := range results {
			if !ok {
				t.Errorf("request %d has another result", i)
			}
		}
		if changes, _ := writes.net("team"); fmt.Sprint(changes) != want {
			t.Errorf("got %v\nwant %s", changes, want)
		}
	}

	check(`[{change Service lab [+ metadata.labels.a: "b" - spec.type: "NodePort" + spec.type: "ClusterIP"]  false}]`,
		apierrors.IsAlreadyExists(c.Create(ctx, service("lab"))),
		apierrors.IsNotFound(patch("absent", `{}`)),
		patch("lab", `{"metadata": {"resourceVersion": "1"}, "spec": {"type": "ClusterIP"}}`) == nil,
		patch("lab", `{"metadata": {"labels": {"a": "b"}}}`) == nil,
		c.Create(ctx, service("passing")) == nil,
		get("passing") == nil,
		c.Delete(ctx, service("passing")) == nil,
		apierrors.IsNotFound(get("passing")),
	)
	check("[{delete Service lab []  false} {create Service lab []  false}]", c.Delete(ctx, service("lab")) == nil, c.Create(ctx, service("lab")) == nil)

	var all corev1.ServiceList
	if err := server.List(ctx, &all); err != nil || len(all.Items) != 1 || all.Items[0].ResourceVersion != stored.ResourceVersion {
		t.Errorf("the server has %v, %v", all.Items, err)
	}
}

func TestCreatesShareOnePagedListOfTheirKind(t *testing.T) {
	var lists int
	server := interceptor.NewClient(fake.NewClientBuilder().Build(), interceptor.Funcs{
		Get: func(_ context.Context, _ client.WithWatch, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
			return fmt.Errorf("%s is read by itself", key)
		},
		List: func(_ context.Context, _ client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			lists++
			page, _ := list.(*metav1.PartialObjectMetadataList)
			if (&client.ListOptions{}).ApplyOptions(options).Continue == "" {
				page.Continue = "more"
			} else {
				page.Items = []metav1.PartialObjectMetadata{{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "taken"}}}
			}
			return nil
		},
	})
	c, ctx := newMemoryClient(server, server), context.WithValue(t.Context(), journalKey{}, &journal{})
	for i, test := range []struct {
		namespace, name string
		exists          bool
	}{{"team", "free", false}, {"team", "free", true}, {"team", "taken", true}, {"other", "taken", false}} {
		err := c.Create(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: test.namespace, Name: test.name}})
		if apierrors.IsAlreadyExists(err) != test.exists || client.IgnoreAlreadyExists(err) != nil {
			t.Errorf("create %d gave %v", i, err)
		}
	}
	if err := c.Create(ctx, &corev1.Event{}); err != nil || lists != 2 {
		t.Errorf("an Event gave %v, and %d pages were read", err, lists)
	}
}
