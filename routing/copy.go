package routing

import (
	"reflect"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/proto"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// controllerutil.CreateOrUpdate compares objects with equality.Semantic, which panics on the private
// fields of a protobuf message. Its table of functions has no lock, so only init may add to it.
func init() {
	utilruntime.Must(equality.Semantic.AddFunc(equalVirtualServices))
}

func equalVirtualServices(a, b *istiov1.VirtualService) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.TypeMeta == b.TypeMeta && equality.Semantic.DeepEqual(&a.ObjectMeta, &b.ObjectMeta) &&
		proto.Equal(&a.Spec, &b.Spec) && proto.Equal(&a.Status, &b.Status)
}

// CopyVirtualServiceFields gives target the spec of desired, merges their labels and annotations as
// [CopyMetadata] does, and reports whether target changed. The two share no memory afterwards.
//
// It is safe inside controllerutil.CreateOrUpdate: importing this package teaches apimachinery's
// equality.Semantic to compare VirtualServices.
func CopyVirtualServiceFields(desired, target *istiov1.VirtualService) bool {
	specDiffers := !proto.Equal(&desired.Spec, &target.Spec)
	if specDiffers {
		proto.Reset(&target.Spec)
		proto.Merge(&target.Spec, &desired.Spec)
	}
	return copyMetadata(desired, target, specDiffers)
}

// equateEmpty has a filter because go-cmp would otherwise call the option, by reflection, for every value.
var equateEmpty = cmp.FilterPath(func(path cmp.Path) bool {
	kind := path.Last().Type().Kind()
	return kind == reflect.Slice || kind == reflect.Map
}, cmpopts.EquateEmpty())

// CopyHTTPRouteFields gives target the spec of desired, merges their labels and annotations as
// [CopyMetadata] does, and reports whether target changed. The two share no memory afterwards.
//
// The comparison is exact, so desired must spell out the API server's defaults, as the result of
// [BuildHTTPRoute] does.
func CopyHTTPRouteFields(desired, target *gatewayv1.HTTPRoute) bool {
	// Most calls find nothing changed, which reflect sees far sooner. go-cmp judges every difference.
	specDiffers := !reflect.DeepEqual(&desired.Spec, &target.Spec) && !cmp.Equal(&desired.Spec, &target.Spec, equateEmpty)
	if specDiffers {
		target.Spec = *desired.Spec.DeepCopy()
	}
	return copyMetadata(desired, target, specDiffers)
}
