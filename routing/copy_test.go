package routing_test

import (
	"maps"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// backEnd lets one test run against both kinds.
type backEnd[T metav1.Object] struct {
	build func(string, routing.Route, routing.Settings) (T, error)
	copy  func(desired, target T) bool
	// scribble changes a value deep in the spec, in place.
	scribble func(T)
}

var (
	virtualServices = backEnd[*istiov1.VirtualService]{routing.BuildVirtualService, routing.CopyVirtualServiceFields,
		func(v *istiov1.VirtualService) { v.Spec.Http[0].Headers.Request.Set["a"] = "scribbled" }}
	httpRoutes = backEnd[*gatewayv1.HTTPRoute]{routing.BuildHTTPRoute, routing.CopyHTTPRouteFields,
		func(r *gatewayv1.HTTPRoute) { *r.Spec.Rules[0].Matches[0].Path.Value = "/scribbled" }}
)

func (b backEnd[T]) mustBuild(t testing.TB, route routing.Route) T {
	t.Helper()
	object, err := b.build("team", route, routing.DefaultSettings())
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestCopyFields(t *testing.T) {
	t.Run("VirtualService", virtualServices.testCopy)
	t.Run("HTTPRoute", httpRoutes.testCopy)
}

func (b backEnd[T]) testCopy(t *testing.T) {
	for name, edit := range map[string]func(*routing.Route){
		"a rule is removed":        func(r *routing.Route) { r.Rules = r.Rules[1:] },
		"a rewrite is removed":     func(r *routing.Route) { r.Rules[1].Rewrite = "" },
		"a timeout is removed":     func(r *routing.Route) { r.Rules[1].Timeout = 0 },
		"a header is removed":      func(r *routing.Route) { delete(r.Rules[2].Headers.Set, "A") },
		"a port changes":           func(r *routing.Route) { r.Rules[0].Port++ },
		"a host is added":          func(r *routing.Route) { r.Hosts = append(r.Hosts, "more.example") },
		"a label is added":         func(r *routing.Route) { r.Labels["empty"] = "" },
		"a label changes":          func(r *routing.Route) { r.Labels["app"] = "other" },
		"a label is removed":       func(r *routing.Route) { r.Labels = nil },
		"an annotation is removed": func(r *routing.Route) { r.Annotations = nil },
	} {
		target := b.mustBuild(t, fullRoute())
		target.SetResourceVersion("7")
		target.GetLabels()["theirs"], target.GetAnnotations()["theirs"] = "1", "2"
		if b.copy(b.mustBuild(t, fullRoute()), target) {
			t.Fatal("other writers' keys count as a difference")
		}
		edited := fullRoute()
		edit(&edited)
		desired := b.mustBuild(t, edited)
		if !b.copy(desired, target) || b.copy(desired, target) {
			t.Errorf("%s: want one update, and no second", name)
		}
		if target.GetLabels()["theirs"] != "1" || target.GetAnnotations()["theirs"] != "2" || target.GetResourceVersion() != "7" {
			t.Errorf("%s: something else was lost: %v", name, target)
		}
		delete(target.GetLabels(), "theirs")
		delete(target.GetAnnotations(), "theirs")
		if !maps.Equal(target.GetLabels(), desired.GetLabels()) || !maps.Equal(target.GetAnnotations(), desired.GetAnnotations()) {
			t.Errorf("%s: the metadata is %v %v", name, target.GetLabels(), target.GetAnnotations())
		}
	}

	desired, target := b.mustBuild(t, fullRoute()), b.mustBuild(t, plainRoute())
	b.copy(desired, target)
	b.scribble(desired)
	desired.GetLabels()["app"] = "scribbled"
	if b.copy(b.mustBuild(t, fullRoute()), target) {
		t.Error("the target shares memory with the desired object")
	}
}

func TestCopyFieldsFollowsMatchesBackEndsAndGateways(t *testing.T) {
	t.Run("VirtualService", virtualServices.testSpecEdits)
	t.Run("HTTPRoute", httpRoutes.testSpecEdits)
}

func (b backEnd[T]) testSpecEdits(t *testing.T) {
	for name, test := range map[string]struct {
		route func() routing.Route
		edit  func(*routing.Route)
	}{
		"a weight changes":          {splitRoute, func(r *routing.Route) { r.Rules[1].Backends[0].Weight-- }},
		"a weight falls to 0":       {splitRoute, func(r *routing.Route) { r.Rules[1].Backends[1].Weight = 0 }},
		"a back end comes home":     {splitRoute, func(r *routing.Route) { r.Rules[1].Backends[1].Namespace = "" }},
		"a host rewrite is removed": {splitRoute, func(r *routing.Route) { r.Rules[0].RewriteHost = "" }},
		"a header match changes":    {splitRoute, func(r *routing.Route) { r.Rules[2].MatchHeaders["X-Lane"] = "Fast" }},
		"a header match is added":   {splitRoute, func(r *routing.Route) { r.Rules[3].MatchHeaders = headers(1) }},
		"an exact path is removed":  {splitRoute, func(r *routing.Route) { r.Rules = r.Rules[:4] }},
		"a bare path is redirected": {splitRoute, func(r *routing.Route) { r.Rules[1].ForwardBarePath, r.Rules[2].ForwardBarePath = false, false }},
		"a gateway is removed":      {splitRoute, func(r *routing.Route) { r.Gateways = r.Gateways[:1] }},
		"an expression changes":     {regexRoute, func(r *routing.Route) { r.Rules[1].Regex += "er" }},
		"an expression is removed":  {regexRoute, func(r *routing.Route) { r.Rules = r.Rules[:1] }},
	} {
		edited := test.route()
		test.edit(&edited)
		target := b.mustBuild(t, test.route())
		// There and back, so that each removal is an addition too.
		for _, route := range []routing.Route{edited, test.route()} {
			desired := b.mustBuild(t, route)
			if !b.copy(desired, target) || b.copy(desired, target) || asYAML(t, desired) != asYAML(t, target) {
				t.Errorf("%s: want one update, to the desired object, and no second:\n%s", name, asYAML(t, target))
			}
		}
	}
}

func TestOnlyListedKeysAreRemoved(t *testing.T) {
	target := &metav1.ObjectMeta{Labels: map[string]string{"a": "1", "b": "2"}}
	if routing.CopyMetadata(&metav1.ObjectMeta{Labels: map[string]string{"a": "1"}}, target) || len(target.Labels) != 2 || target.Annotations != nil {
		t.Errorf("without the list, and with nothing to change: %v", target)
	}
	routing.CopyMetadata(&metav1.ObjectMeta{Labels: map[string]string{"z": "3", "a": "1"}, Annotations: map[string]string{"b": "4"}}, target)
	if got := target.Annotations["routing.kubeflow.org/managed-keys"]; got != "annotation:b,label:a,label:z" {
		t.Errorf("the stored list is %q", got)
	}
	if !routing.CopyMetadata(&metav1.ObjectMeta{}, target) || !maps.Equal(target.Labels, map[string]string{"b": "2"}) || len(target.Annotations) > 0 {
		t.Errorf("with nothing wanted: %v", target)
	}
}

func TestSemanticEqualitySeesEachPartOfAVirtualService(t *testing.T) {
	for name, edit := range map[string]func(*istiov1.VirtualService){
		"spec":     virtualServices.scribble,
		"metadata": func(v *istiov1.VirtualService) { v.Finalizers = []string{"a"} },
		"kind":     func(v *istiov1.VirtualService) { v.Kind = "VirtualService" },
		"status":   func(v *istiov1.VirtualService) { v.Status.ObservedGeneration = 1 },
	} {
		original := virtualServices.mustBuild(t, fullRoute())
		edited := original.DeepCopy()
		if !equality.Semantic.DeepEqual(original, edited) {
			t.Fatal("a copy differs")
		}
		edit(edited)
		if equality.Semantic.DeepEqual(original, edited) || equality.Semantic.DeepEqual(original, (*istiov1.VirtualService)(nil)) {
			t.Errorf("it misses a change to the %s", name)
		}
	}
}
