package preview

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"reflect"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// newestVersion is above whatever a cache holds, so package owned asks for the object again, and
// gets the overlay's.
var newestVersion = strconv.Itoa(math.MaxInt64)

const deleted = `{"apiVersion":"v1","kind":"Status","status":"Success"}`

// write carries out a request in memory. It checks no precondition on the resourceVersion, which a
// running controller may be changing all the time.
func (t transport) write(request *http.Request, at address) (code int, object []byte, err error) {
	var body []byte
	if request.Body != nil {
		if body, err = io.ReadAll(request.Body); err != nil {
			return 0, nil, err
		}
	}
	writes, _ := request.Context().Value(journalKey{}).(*journal)
	var before []byte
	switch plain := at.subresource == ""; {
	case writes != nil && request.Method == http.MethodPost && at.name == "":
		code = http.StatusCreated
		at, object, err = t.create(request, at, body)
	case writes != nil && request.Method == http.MethodPatch && (plain || at.subresource == "status"):
		code = http.StatusOK
		before, object, err = t.patch(request, at, body)
	case writes != nil && request.Method == http.MethodDelete && plain && at.name != "":
		code = http.StatusOK
		before, err = t.delete(request, at)
	default:
		err = fmt.Errorf("a dry run cannot stand in for %s %s", request.Method, request.URL.Path)
		t.overlay.fail(err)
	}
	if err != nil {
		return 0, nil, err
	}
	t.overlay.set(at, object)
	if err = writes.record(at, before, object); object == nil {
		object = []byte(deleted)
	}
	return code, object, err
}

func (t transport) create(request *http.Request, at address, body []byte) (address, []byte, error) {
	created, err := parse(body)
	if err != nil {
		return at, nil, err
	}
	at.name = created.GetName()
	if existing, err := t.current(request, at); err != nil || existing != nil {
		return at, nil, cmp.Or[error](err, apierrors.NewAlreadyExists(at.resource, at.name))
	}
	created.SetUID(uuid.NewUUID())
	created.SetCreationTimestamp(metav1.Now())
	created.SetGeneration(1)
	created.SetResourceVersion(newestVersion)
	body, err = created.MarshalJSON()
	return at, body, err
}

func (t transport) patch(request *http.Request, at address, patch []byte) (before, after []byte, err error) {
	if before, err = t.current(request, at); err != nil || before == nil {
		return nil, nil, cmp.Or(err, at.missing(before))
	}
	if after, err = applyPatch(types.PatchType(request.Header.Get("Content-Type")), before, patch); err != nil {
		return nil, nil, fmt.Errorf("apply a patch to %s %s: %w", at.resource, at.name, err)
	}
	old, oldErr := parse(before)
	patched, err := parse(after)
	if err = cmp.Or(oldErr, err); err != nil {
		return nil, nil, err
	}
	// A gateway's verdict, and a workload's revision, hold for one generation.
	if old.GetGeneration() > 0 && !reflect.DeepEqual(old.Object["spec"], patched.Object["spec"]) {
		patched.SetGeneration(old.GetGeneration() + 1)
	}
	patched.SetResourceVersion(newestVersion)
	after, err = patched.MarshalJSON()
	return before, after, err
}

func applyPatch(patchType types.PatchType, object, patch []byte) ([]byte, error) {
	if patchType == types.MergePatchType {
		return jsonpatch.MergePatch(object, patch)
	}
	if patchType != types.JSONPatchType {
		return nil, fmt.Errorf("a dry run cannot stand in for %s", patchType)
	}
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, err
	}
	return operations.Apply(object)
}

func (t transport) delete(request *http.Request, at address) ([]byte, error) {
	// The controllers know pods from a list, and have no right to get one.
	if at.resource == corev1.Resource("pods") {
		return []byte(`{"apiVersion":"v1","kind":"Pod"}`), nil
	}
	before, err := t.current(request, at)
	return before, cmp.Or(err, at.missing(before))
}

// parse returns nil for nil. Managed fields are dropped, as the caches drop them.
func parse(text []byte) (*unstructured.Unstructured, error) {
	if text == nil {
		return nil, nil
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	object.SetManagedFields(nil)
	return object, nil
}
