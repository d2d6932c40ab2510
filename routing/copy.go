package routing

import (
	"reflect"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/proto"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// CopyVirtualServiceFields gives target the spec of desired, merges their labels and annotations as
// [CopyMetadata] does, and reports whether target changed. The two share no memory afterwards.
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
	specDiffers := !cmp.Equal(&desired.Spec, &target.Spec, equateEmpty)
	if specDiffers {
		target.Spec = *desired.Spec.DeepCopy()
	}
	return copyMetadata(desired, target, specDiffers)
}
