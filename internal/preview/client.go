package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// newestVersion is above whatever a cache holds, so package owned asks for the object again, and
// gets the written one.
var newestVersion = strconv.Itoa(math.MaxInt64)

const pageSize = 500

type keySet = sets.Set[client.ObjectKey]

type objectID struct {
	kind schema.GroupVersionKind
	key  client.ObjectKey
}

// memoryReader asks the API server, unless the object has been written.
type memoryReader struct {
	client.Reader
	scheme *runtime.Scheme
	// written maps an objectID to the object's JSON after the last write, or to nil after a deletion.
	written *sync.Map
}

func (r memoryReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	kind, err := apiutil.GVKForObject(object, r.scheme)
	stored, written := r.written.Load(objectID{kind, key})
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

// memoryClient checks no precondition, since a running controller may be changing the objects all the time.
type memoryClient struct {
	client.Client
	server memoryReader
	// keys maps a kind to a function that lists its objects' keys once.
	keys *sync.Map
}

func newMemoryClient(cached client.Client, server client.Reader) memoryClient {
	return memoryClient{cached, memoryReader{server, cached.Scheme(), &sync.Map{}}, &sync.Map{}}
}

func (c memoryClient) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	created, err := c.untyped(object)
	// An Event is not reported, and the cluster has too many to list.
	if err != nil || created.GetKind() == "Event" {
		return err
	}
	exists, err := c.exists(ctx, objectID{created.GroupVersionKind(), client.ObjectKeyFromObject(object)})
	if err != nil || exists {
		return cmp.Or[error](err, apierrors.NewAlreadyExists(schema.GroupResource{Resource: created.GetKind()}, object.GetName()))
	}
	created.SetUID(uuid.NewUUID())
	created.SetCreationTimestamp(metav1.Now())
	created.SetGeneration(1)
	return c.store(ctx, object, nil, created)
}

// exists goes by one list of the kind, since a change of mode creates an object for every owner.
func (c memoryClient) exists(ctx context.Context, id objectID) (bool, error) {
	if stored, written := c.server.written.Load(id); written {
		return stored != nil, nil
	}
	list, _ := c.keys.LoadOrStore(id.kind, sync.OnceValues(func() (keySet, error) { return c.listKeys(ctx, id.kind) }))
	keys, err := list.(func() (keySet, error))() //nolint:forcetypeassert // as it is stored
	return keys.Has(id.key), err
}

func (c memoryClient) listKeys(ctx context.Context, kind schema.GroupVersionKind) (keySet, error) {
	keys := keySet{}
	for next := ""; ; {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(kind)
		err := c.server.List(ctx, page, client.Limit(pageSize), client.Continue(next))
		for _, stored := range page.Items {
			keys.Insert(client.ObjectKeyFromObject(&stored))
		}
		next = page.Continue
		if err != nil || next == "" {
			return keys, err
		}
	}
}

func (c memoryClient) Delete(ctx context.Context, object client.Object, _ ...client.DeleteOption) error {
	deleted, err := c.untyped(object)
	if err != nil {
		return err
	}
	return c.store(ctx, object, deleted, nil)
}

// Patch starts from the API server's copy, which may have fields that the object's Go type lacks.
func (c memoryClient) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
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
	return c.store(ctx, object, before, after)
}

func (c memoryClient) Status() client.SubResourceWriter { return memoryStatus{c.Client.Status(), c} }

type memoryStatus struct {
	client.SubResourceWriter
	client memoryClient
}

func (s memoryStatus) Patch(ctx context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	return s.client.Patch(ctx, object, patch)
}

func patched(before *unstructured.Unstructured, object client.Object, patch client.Patch) (*unstructured.Unstructured, error) {
	text, textErr := before.MarshalJSON()
	data, dataErr := patch.Data(object)
	err := cmp.Or(textErr, dataErr)
	switch {
	case err != nil:
	case patch.Type() == types.MergePatchType:
		text, err = jsonpatch.MergePatch(text, data)
	case patch.Type() == types.JSONPatchType:
		var operations jsonpatch.Patch
		operations, err = jsonpatch.DecodePatch(data)
		if err == nil {
			text, err = operations.Apply(text)
		}
	default:
		err = fmt.Errorf("a dry run cannot stand in for %s", patch.Type())
	}
	after := &unstructured.Unstructured{}
	return after, cmp.Or(err, after.UnmarshalJSON(text))
}

// store records a write, and leaves the result in object as the API server's answer would.
func (c memoryClient) store(ctx context.Context, object client.Object, before, after *unstructured.Unstructured) error {
	writes, inReconcile := ctx.Value(journalKey{}).(*journal)
	if !inReconcile {
		return errors.New("a dry run cannot stand in for a write outside a reconcile")
	}
	id := objectID{cmp.Or(after, before).GroupVersionKind(), client.ObjectKeyFromObject(object)}
	writes.record(write{id, before, after})
	if after == nil {
		c.server.written.Store(id, nil)
		return nil
	}
	after.SetResourceVersion(newestVersion)
	text, err := after.MarshalJSON()
	c.server.written.Store(id, text)
	return cmp.Or(err, c.server.Get(ctx, id.key, object))
}

func (c memoryClient) untyped(object client.Object) (*unstructured.Unstructured, error) {
	converted := &unstructured.Unstructured{}
	return converted, c.Scheme().Convert(object, converted, nil)
}
