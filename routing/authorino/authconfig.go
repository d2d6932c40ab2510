package authorino

import (
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/childset"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
)

const (
	v1beta3 = "v1beta3"
	v1beta2 = "v1beta2"
)

func authConfigKind(version string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "authorino.kuadrant.io", Version: version, Kind: "AuthConfig"}
}

func canonical(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// ownHosts returns the route's hosts in lower case and sorted, if no other route is known to use them.
func ownHosts(route routing.Route, settings routing.Settings) ([]string, error) {
	const because = "Authorino tells routes apart only by host"
	at := field.NewPath("hosts")
	if len(route.Hosts) == 0 {
		return nil, field.Required(at, "the route needs a host of its own: "+because)
	}
	hosts := sets.New[string]()
	for i, host := range route.Hosts {
		if strings.Contains(host, "*") {
			return nil, field.Invalid(at.Index(i), host, "must not be a wildcard: "+because)
		}
		if slices.ContainsFunc(settings.Hosts, func(shared string) bool { return canonical(shared) == canonical(host) }) {
			return nil, field.Invalid(at.Index(i), host, "must not be one of the shared ROUTE_HOSTS: "+because)
		}
		if slices.ContainsFunc(settings.SharedHosts, func(shared string) bool {
			matches, _ := path.Match(canonical(shared), canonical(host)) // a valid host is a valid pattern
			return matches
		}) {
			return nil, field.Invalid(at.Index(i), host, "must not be one of ROUTE_SHARED_HOSTS: "+because)
		}
		hosts.Insert(canonical(host))
	}
	return sets.List(hosts), nil
}

// accessSubject is the object that a caller must be allowed to get.
type accessSubject struct {
	schema.GroupResource
	client.ObjectKey
}

func buildAuthConfig(version, name string, hosts []string, about accessSubject, settings Settings) *unstructured.Unstructured {
	value := func(text string) any { return map[string]any{"value": text} }
	user := func() any { return map[string]any{"selector": "auth.identity.user.username"} }
	review := map[string]any{
		"user": user(),
		"resourceAttributes": map[string]any{
			"verb": value("get"), "group": value(about.Group), "resource": value(about.Resource),
			"namespace": value(about.Namespace), "name": value(about.Name),
		},
	}
	if version == v1beta3 {
		review["authorizationGroups"] = map[string]any{"selector": "auth.identity.user.groups"}
	}
	config := untyped.Empty(authConfigKind(version))
	config.SetName(name)
	routing.CopyMetadata(&metav1.ObjectMeta{Labels: settings.Labels}, config)
	spec := map[string]any{
		"hosts":          untyped.List(hosts...),
		"authentication": map[string]any{"token": map[string]any{"kubernetesTokenReview": map[string]any{"audiences": untyped.List(settings.Audiences...)}}},
		"authorization":  map[string]any{"rbac": map[string]any{"kubernetesSubjectAccessReview": review}},
	}
	if !settings.ForwardToken {
		// The proxy that asks overwrites the header. A route could only remove it before a sidecar or a waypoint has asked.
		// The value is the user's name, since Authorino 0.27 garbles a fixed one.
		spec["response"] = map[string]any{"success": map[string]any{"headers": map[string]any{"authorization": map[string]any{"plain": user()}}}}
	}
	config.Object["spec"] = spec
	return config
}

// recognizeAuthConfig finds a restored AuthConfig by our label and by the owner that it authorizes
// against. Only this package creates them, so there is none to take over. A publisher with a name
// ignores one without our annotation.
func recognizeAuthConfig(owner client.Object, found *unstructured.Unstructured, publisher string) (name string, hasShape bool) {
	if !childset.IsLabelled(found) || publisher != "" && !childset.IsMarked(found) {
		return "", false
	}
	about := untyped.Field[string](found.Object, "spec", "authorization", "rbac", "kubernetesSubjectAccessReview", "resourceAttributes", "name", "value")
	return found.GetName(), about == owner.GetName()
}

// copyAuthConfig gives target the spec of desired, merges their labels and annotations as
// [routing.CopyMetadata] does, and reports whether target changed. The two share no memory afterwards.
//
// The defaults that the API server gives each authentication and authorization entry are no
// difference. Anything else is, since an added field such as "when" can switch a check off.
func copyAuthConfig(desired, target *unstructured.Unstructured) bool {
	return untyped.Copy(desired, target, withoutDefaults)
}

func withoutDefaults(spec any) any {
	spec = runtime.DeepCopyJSONValue(spec)
	for _, phase := range [][]string{{"authentication"}, {"authorization"}, {"response", "success", "headers"}} {
		for _, entry := range untyped.Field[map[string]any](spec, phase...) {
			fields := untyped.Field[map[string]any](entry)
			for key, byDefault := range map[string]any{"metrics": false, "priority": int64(0)} {
				if fields[key] == byDefault {
					delete(fields, key)
				}
			}
		}
	}
	return spec
}
