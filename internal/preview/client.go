package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
)

// newestVersion is above whatever a cache holds, so package owned asks for the object again, and
// gets the written one.
var newestVersion = strconv.Itoa(math.MaxInt64)

type objectID struct {
	kind schema.GroupVersionKind
	key  client.ObjectKey
}

// Client returns the cluster's client, except that it creates, patches and deletes in memory. It checks no
// precondition, since a running controller may be changing the objects all the time.
func (r *Run) Client(of cluster.Cluster) client.Client {
	return memoryClient{of.GetClient(), memoryReader{of.GetAPIReader(), of.GetClient(), r}}
}

// APIReader returns the cluster's uncached reader, except that Get shows the writes of [Run.Client].
func (r *Run) APIReader(of cluster.Cluster) client.Reader {
	return memoryReader{of.GetAPIReader(), of.GetClient(), r}
}

type memoryReader struct {
	client.Reader
	kinds client.Client
	run   *Run
}

func (r memoryReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	kind, err := r.kinds.GroupVersionKindFor(object)
	stored, written := r.run.written.Load(objectID{kind, key})
	if err != nil || !written {
		return r.Reader.Get(ctx, key, object, options...)
	}
	text, exists := stored.([]byte)
	if !exists {
		return apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, key.Name)
	}
	reflect.ValueOf(object).Elem().SetZero()
	return json.Unmarshal(text, object)
}

type memoryClient struct {
	client.Client
	server memoryReader
}

func (c memoryClient) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	created, err := c.untyped(object)
	if err != nil {
		return err
	}
	err = c.server.Get(ctx, client.ObjectKeyFromObject(object), created.DeepCopy())
	if !apierrors.IsNotFound(err) {
		return cmp.Or[error](err, apierrors.NewAlreadyExists(schema.GroupResource{Resource: created.GetKind()}, object.GetName()))
	}
	created.SetUID(uuid.NewUUID())
	created.SetCreationTimestamp(metav1.Now())
	created.SetGeneration(1)
	return c.store(ctx, object, entry{after: created})
}

func (c memoryClient) Delete(ctx context.Context, object client.Object, _ ...client.DeleteOption) error {
	deleted, err := c.untyped(object)
	if err != nil {
		return err
	}
	return c.store(ctx, object, entry{before: deleted})
}

func (c memoryClient) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	return c.patch(ctx, object, patch, false)
}

func (c memoryClient) Status() client.SubResourceWriter { return memoryStatus{c.Client.Status(), c} }

type memoryStatus struct {
	client.SubResourceWriter
	client memoryClient
}

func (s memoryStatus) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	return s.client.patch(ctx, object, patch, true)
}

func (c memoryClient) patch(ctx context.Context, object client.Object, patch client.Patch, status bool) error {
	before, err := c.untyped(object)
	if err != nil {
		return err
	}
	if err := c.server.Get(ctx, client.ObjectKeyFromObject(object), before); err != nil {
		return err
	}
	before.SetManagedFields(nil)
	after, err := patched(before, object, patch)
	if err != nil {
		return fmt.Errorf("apply a patch to %s %s: %w", before.GetKind(), before.GetName(), err)
	}
	// A gateway's verdict, and a workload's revision, hold for one generation.
	if before.GetGeneration() > 0 && !reflect.DeepEqual(before.Object["spec"], after.Object["spec"]) {
		after.SetGeneration(before.GetGeneration() + 1)
	}
	return c.store(ctx, object, entry{status: status, before: before, after: after})
}

func patched(before *unstructured.Unstructured, object client.Object, patch client.Patch) (*unstructured.Unstructured, error) {
	text, textErr := before.MarshalJSON()
	data, err := patch.Data(object)
	switch err = cmp.Or(textErr, err); {
	case err != nil:
	case patch.Type() == types.MergePatchType:
		text, err = jsonpatch.MergePatch(text, data)
	case patch.Type() == types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(data); err == nil {
			text, err = operations.Apply(text)
		}
	default:
		err = fmt.Errorf("a dry run cannot stand in for %s", patch.Type())
	}
	after := &unstructured.Unstructured{}
	return after, cmp.Or(err, after.UnmarshalJSON(text))
}

// store records a write, and leaves the result in object as the API server's answer would.
func (c memoryClient) store(ctx context.Context, object client.Object, write entry) error {
	writes, inReconcile := ctx.Value(journalKey{}).(*journal)
	if !inReconcile {
		return errors.New("a dry run cannot stand in for a write outside a reconcile")
	}
	write.id = objectID{cmp.Or(write.after, write.before).GroupVersionKind(), client.ObjectKeyFromObject(object)}
	writes.record(write)
	if write.after == nil {
		c.server.run.written.Store(write.id, nil)
		return nil
	}
	write.after.SetResourceVersion(newestVersion)
	text, err := write.after.MarshalJSON()
	c.server.run.written.Store(write.id, text)
	return cmp.Or(err, c.server.Get(ctx, write.id.key, object))
}

func (c memoryClient) untyped(object client.Object) (*unstructured.Unstructured, error) {
	kind, kindErr := c.GroupVersionKindFor(object)
	text, err := json.Marshal(object)
	converted := &unstructured.Unstructured{}
	err = cmp.Or(kindErr, err, json.Unmarshal(text, &converted.Object))
	converted.SetGroupVersionKind(kind)
	return converted, err
}
