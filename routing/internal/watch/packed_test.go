package watch

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// extended has the protobuf methods of a Service, which know nothing of Extra.
type extended struct {
	corev1.Service
	Extra string
}

func TestAPackedObjectIsReadBackAsItCame(t *testing.T) {
	const metadata = `"metadata": {"namespace": "team", "name": "lab", "resourceVersion": "7", "labels": {"a": "<b>"}}`
	for _, test := range []struct {
		empty client.Object
		rest  string
		packs bool
	}{
		{&appsv1.StatefulSet{}, `"spec": {"replicas": 0, "template": {"spec": {"containers": [{"name": "a", "args": [""]}]}}}, "status": {"readyReplicas": 1}`, true},
		{&gatewayv1.HTTPRoute{}, `"spec": {"rules": [{"backendRefs": [{"group": "", "name": "lab", "weight": 0}]}]}`, true},
		{&unstructured.Unstructured{}, `"apiVersion": "a/v1", "kind": "A", "spec": {"rules": [{}], "none": [], "port": 9007199254740993}`, true},
		{&istiov1.VirtualService{}, `"spec": {"http": [{"timeout": "0s", "retries": {}, "match": [{"uri": {"prefix": ""}}]}]}, "status": {"observedGeneration": "2"}`, true},
		{&extended{}, `"Extra": "kept"`, false},
	} {
		k := &Kind{empty: test.empty, unpacked: lru.New(1), options: Options{
			Pack: func(client.Object) bool { return true }, Index: func(object client.Object) string { return object.GetLabels()["a"] },
		}}
		object, _ := reflect.New(reflect.TypeOf(test.empty).Elem()).Interface().(client.Object)
		if err := json.Unmarshal([]byte("{"+metadata+","+test.rest+"}"), object); err != nil {
			t.Fatal(err)
		}
		// An informer may transform an object twice.
		once, _ := k.transform(object)
		stored, err := k.transform(once)
		if _, isPacked := stored.(*entry); err != nil || isPacked != test.packs {
			t.Fatalf("a %T is stored as a %T (%v)", object, stored, err)
		}
		if summary := summaryOf(stored); k.IndexOf(summary) != "<b>" || summary.GetResourceVersion() != "7" {
			t.Errorf("an event shows %+v", summary)
		}
		if read := k.unpack(stored); !cmp.Equal(read, object, protocmp.Transform()) || k.unpack(stored) != read {
			t.Errorf("read %+v, want %+v, and to decode it once", read, object)
		}
	}
}
