package watch

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A reconcile reads each child several times, so this many stay decoded.
const recentlyUnpacked = 32

// codec encodes one object, and decodes into it.
type codec interface {
	Marshal() ([]byte, error)
	Unmarshal(data []byte) error
}

// codecOf returns nil for an importer's type, which may not survive it.
func codecOf(object client.Object) codec {
	switch object := object.(type) {
	case *unstructured.Unstructured, *gatewayv1.HTTPRoute:
		return asJSON{object}
	case *istiov1.VirtualService:
		return asProtobuf{object}
	case codec:
		// Another type has these methods from a struct that it embeds.
		if strings.HasPrefix(reflect.TypeOf(object).Elem().PkgPath(), "k8s.io/api/") {
			return object
		}
	}
	return nil
}

type asJSON struct{ object client.Object }

func (c asJSON) Marshal() ([]byte, error)    { return json.Marshal(c.object) }
func (c asJSON) Unmarshal(data []byte) error { return json.Unmarshal(data, c.object) }

// asProtobuf is needed since Istio's JSON is very slow.
type asProtobuf struct{ *istiov1.VirtualService }

func (c asProtobuf) Marshal() ([]byte, error) {
	metadata, metadataErr := c.ObjectMeta.Marshal()
	spec, specErr := proto.Marshal(&c.Spec)
	status, statusErr := proto.Marshal(&c.Status)
	return slices.Concat(protowire.AppendBytes(nil, metadata), protowire.AppendBytes(nil, spec), status), errors.Join(metadataErr, specErr, statusErr)
}

func (c asProtobuf) Unmarshal(data []byte) error {
	metadata, first := protowire.ConsumeBytes(data)
	spec, second := protowire.ConsumeBytes(data[first:])
	return errors.Join(c.ObjectMeta.Unmarshal(metadata), proto.Unmarshal(spec, &c.Spec), proto.Unmarshal(data[first+second:], &c.Status))
}

// pack encodes an object, which then takes a quarter of the memory.
func (k *Kind) pack(object client.Object) runtime.Object {
	data, err := codecOf(object).Marshal()
	if err != nil {
		return object
	}
	return k.entryOf(object, data)
}

// unpack takes an item of the informer's store, or nil.
func (k *Kind) unpack(item any) client.Object {
	stored, _ := item.(*entry)
	if stored == nil || stored.packed == nil {
		return summaryOf(item)
	}
	if recent, found := k.unpacked.Get(stored); found {
		return k.unpack(recent)
	}
	object := Clone(k.empty)
	if codecOf(object).Unmarshal(stored.packed) != nil {
		return stored.stub() // so the object is read from the API server
	}
	k.unpacked.Add(stored, object)
	return object
}
