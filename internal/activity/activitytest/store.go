package activitytest

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrRefused is the answer to a write that the simulation refuses.
var ErrRefused = errors.New("refused")

// Store holds objects by name, and takes patches as an API server does. A real one cannot run on a simulated clock.
type Store struct {
	client.Client
	mutex   sync.Mutex
	objects map[string][]byte
	version int
	// refuseObject and refuseProof make writes fail: of an object itself, and of its status or a Lease.
	refuseObject, refuseProof bool
	writes                    int
}

// Put stores the object as it is.
func (s *Store) Put(object client.Object) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.put(object)
}

func (s *Store) put(object client.Object) {
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	s.objects[object.GetName()], _ = json.Marshal(object) // an API type always encodes
}

// PutProof is [Store.Put] for a Lease, and may be refused.
func (s *Store) PutProof(object client.Object) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.refuseProof {
		return ErrRefused
	}
	s.put(object)
	return nil
}

// Get ignores the namespace.
func (s *Store) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.objects[key.Name] == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return json.Unmarshal(s.objects[key.Name], object)
}

// Patch takes a merge patch or a JSON patch.
func (s *Store) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.refuseObject {
		return ErrRefused
	}
	s.writes++
	return s.patch(object, patch)
}

// Status can only patch.
func (s *Store) Status() client.SubResourceWriter { return statusWriter{store: s} }

type statusWriter struct {
	client.SubResourceWriter
	store *Store
}

func (w statusWriter) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	w.store.mutex.Lock()
	defer w.store.mutex.Unlock()
	if w.store.refuseProof {
		return ErrRefused
	}
	return w.store.patch(object, patch)
}

func (s *Store) patch(object client.Object, patch client.Patch) error {
	stored := s.objects[object.GetName()]
	patched, err := apply(stored, object, patch)
	if err != nil {
		return err
	}
	var before, after metav1.PartialObjectMetadata
	if err := errors.Join(json.Unmarshal(stored, &before), json.Unmarshal(patched, &after)); err != nil {
		return err
	}
	if before.ResourceVersion != after.ResourceVersion {
		return apierrors.NewConflict(schema.GroupResource{}, object.GetName(), ErrRefused)
	}
	reflect.ValueOf(object).Elem().SetZero()
	err = json.Unmarshal(patched, object)
	s.put(object)
	return err
}

func apply(stored []byte, object client.Object, patch client.Patch) ([]byte, error) {
	data, err := patch.Data(object)
	if err != nil {
		return nil, err
	}
	if patch.Type() == types.MergePatchType {
		return jsonpatch.MergePatch(stored, data)
	}
	operations, err := jsonpatch.DecodePatch(data)
	if err != nil {
		return nil, err
	}
	return operations.Apply(stored)
}

// GroupVersionKindFor gives only the kind, which labels the count of status writes.
func (s *Store) GroupVersionKindFor(object runtime.Object) (schema.GroupVersionKind, error) {
	return schema.GroupVersionKind{Kind: reflect.TypeOf(object).Elem().Name()}, nil
}
