package testbed

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/untyped"
)

// Namespace creates a namespace with the labels, and returns its name.
func Namespace(t testing.TB, labels map[string]string) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "team-", Labels: labels}}
	Must(t, Client.Create(t.Context(), namespace))
	return namespace.Name
}

// Parse reads one object from formatted YAML.
func Parse(t testing.TB, format string, args ...any) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	Must(t, yaml.Unmarshal(fmt.Appendf(nil, format, args...), object))
	return object
}

// Create creates one object from formatted YAML.
func Create(t testing.TB, format string, args ...any) *unstructured.Unstructured {
	t.Helper()
	object := Parse(t, format, args...)
	Must(t, Client.Create(t.Context(), object, client.FieldValidation("Strict")))
	return object
}

// Patch applies a merge patch, written in YAML.
func Patch(t testing.TB, object client.Object, patch string) {
	t.Helper()
	Must(t, Client.Patch(t.Context(), object, mergePatch(t, patch)))
}

// PatchStatus is Patch for the status.
func PatchStatus(t testing.TB, object client.Object, patch string) {
	t.Helper()
	Must(t, Client.Status().Patch(t.Context(), object, mergePatch(t, patch)))
}

func mergePatch(t testing.TB, patch string) client.Patch {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(patch))
	Must(t, err)
	return client.RawPatch(types.MergePatchType, text)
}

// List returns the objects of a kind in a namespace, sorted by name.
func List(t testing.TB, apiVersion, kind, namespace string, options ...client.ListOption) []unstructured.Unstructured {
	t.Helper()
	list := untyped.EmptyList(schema.FromAPIVersionAndKind(apiVersion, kind))
	Must(t, Client.List(t.Context(), list, append(options, client.InNamespace(namespace))...))
	return list.Items
}

// Routes returns the kinds of the route objects in a namespace, as in "HTTPRoute VirtualService".
func Routes(t testing.TB, namespace string) string {
	t.Helper()
	var kinds []string
	for _, route := range append(List(t, "gateway.networking.k8s.io/v1", "HTTPRoute", namespace), List(t, "networking.istio.io/v1", "VirtualService", namespace)...) {
		kinds = append(kinds, route.GetKind())
	}
	return strings.Join(kinds, " ")
}

// CRD returns a definition whose objects may hold anything. The first version is the stored one.
func CRD(group, kind string, scope apiextensionsv1.ResourceScope, versions ...string) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group}}
	crd.Spec = apiextensionsv1.CustomResourceDefinitionSpec{Group: group, Scope: scope, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural}}
	for i, version := range versions {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version, Served: true, Storage: i == 0,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}},
		})
	}
	return crd
}

// Install installs a CRD until the test ends, and returns once it is served.
func Install(t testing.TB, crd *apiextensionsv1.CustomResourceDefinition) {
	t.Helper()
	_, err := envtest.InstallCRDs(Environment.Config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{crd.DeepCopy()}, MaxTime: patience})
	Must(t, err)
	t.Cleanup(func() { Uninstall(t, crd) })
}

// Uninstall returns once the CRD is gone.
func Uninstall(t testing.TB, crd *apiextensionsv1.CustomResourceDefinition) {
	t.Helper()
	Eventually(t, func() error {
		if err := Client.Delete(context.Background(), crd.DeepCopy()); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("%s is still there", crd.Name)
	})
}

// User returns the configuration of a new user, and the ClusterRole that holds the user's rights.
func User(t testing.TB, rules ...rbacv1.PolicyRule) (*rest.Config, *rbacv1.ClusterRole) {
	t.Helper()
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{GenerateName: "user-"}, Rules: rules}
	Must(t, Client.Create(t.Context(), role))
	Create(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
		roleRef: {kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, role.Name)
	config := rest.CopyConfig(Environment.Config)
	config.Impersonate.UserName = role.Name
	return config, role
}

// Rule grants verbs, separated by spaces, on the resources of a group.
func Rule(verbs, group string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: strings.Fields(verbs)}
}
