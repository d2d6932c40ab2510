package takeover

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// stored lists users' objects in the version in which the live CRD stores them. Callers must not change them.
func (c *checker) stored(ctx context.Context, crdName string) (objects []unstructured.Unstructured, version string) {
	key := &unstructured.Unstructured{}
	key.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	key.SetName(crdName)
	live := c.liveOf(ctx, key)
	if live["spec"] == nil {
		return nil, ""
	}
	var crd apiextensionsv1.CustomResourceDefinition
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(live, &crd)
	if err == nil {
		version, err = apihelpers.GetCRDStorageVersion(&crd)
	}
	var list unstructured.UnstructuredList
	if err == nil {
		list.SetGroupVersionKind(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version, Kind: crd.Spec.Names.Kind + "List"})
		err = c.cluster.List(ctx, &list)
	}
	if err != nil {
		add(&c.Unread, Finding{Object: crdName, Reason: "Forbidden", Message: err.Error()})
	}
	return list.Items, version
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// checkPruning runs the API server's own pruning over users' objects, with our schema.
func (c *checker) checkPruning(ctx context.Context, ours *unstructured.Unstructured) error {
	objects, version := c.stored(ctx, ours.GetName())
	if len(objects) == 0 {
		return nil
	}
	structural, err := schemaOf(ours, version)
	if err != nil {
		return fmt.Errorf("read the schema of %s in the site: %w", ours.GetName(), err)
	}
	if structural == nil {
		return nil // checkVersions reports that
	}
	owners := map[string][]string{}
	for _, object := range objects {
		for _, path := range pruning.PruneWithOptions(object.DeepCopy().Object, structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
			path = listIndex.ReplaceAllString(path, "[]")
			owners[path] = append(owners[path], describe(&object))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(owners)) {
		names := slices.Compact(owners[path])
		message := fmt.Sprintf("our CRD lacks the field %q, which the API server would drop from %s", path, names[0])
		if len(names) > 1 {
			message += fmt.Sprintf(" and %d more", len(names)-1)
		}
		if strings.HasPrefix(path, "status.") {
			c.lose(describe(ours), message, "Our controller writes its own status.")
			continue
		}
		add(&c.Problems, Finding{describe(ours), "FieldPruned", message,
			"Our controller does not read that field. First move to a release of Kubeflow that docs/guides/replacing-kubeflow.md lists, or remove the field."})
	}
	return nil
}

// schemaOf returns nil if the CRD lacks the version.
func schemaOf(object *unstructured.Unstructured, version string) (*structuralschema.Structural, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
		return nil, err
	}
	at := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name == version && v.Schema != nil
	})
	if at < 0 {
		return nil, nil
	}
	var properties apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[at].Schema.OpenAPIV3Schema, &properties, nil); err != nil {
		return nil, err
	}
	return structuralschema.NewStructural(&properties)
}

// memoryNeeded follows the sizing table in docs/reference/performance.md.
func memoryNeeded(objects int, behindWaypoint bool) (request, limit resource.Quantity) {
	perThousand := int64(32)
	if behindWaypoint {
		perThousand = 40
	}
	bytes := (55 + int64(objects)*perThousand/1000) << 20
	return *resource.NewQuantity(bytes, resource.BinarySI), *resource.NewQuantity(3*bytes, resource.BinarySI)
}

// memoryFor returns the amounts that the controller's objects need, where neither the site nor the live Deployment has as much.
func (c *checker) memoryFor(ctx context.Context, p pair) (raised []difference) {
	objects, _ := c.stored(ctx, p.crd)
	planned, _ := c.plannedSettings(ctx, p) // checkController reports the error
	request, limit := memoryNeeded(len(objects), planned.Variables["AMBIENT_WAYPOINT"]+p.Variables["AMBIENT_WAYPOINT"] != "")
	raise := func(field string, needed resource.Quantity, live, ours corev1.ResourceList) {
		if needed.Cmp(*live.Memory()) <= 0 || needed.Cmp(*ours.Memory()) <= 0 {
			return
		}
		path := fieldPath{{field: "spec"}, {field: "template"}, {field: "spec"}, {field: "containers"}, {mergeKey: "name", value: managerName}, {field: "resources"}, {field: field}, {field: "memory"}}
		raised = append(raised, difference{path: path, live: needed.String(), ours: ours.Memory().String()})
	}
	live, ours := managerOf(p.live).Resources, managerOf(p.ours).Resources
	raise("requests", request, live.Requests, ours.Requests)
	// Zero is no limit.
	if !live.Limits.Memory().IsZero() && !ours.Limits.Memory().IsZero() {
		raise("limits", limit, live.Limits, ours.Limits)
	}
	return raised
}

func (c *checker) checkMemory(ctx context.Context, p pair) {
	for _, d := range c.memoryFor(ctx, p) {
		add(&c.Problems, Finding{p.object(), "TooLittleMemory", fmt.Sprintf("its objects need %s to be %s, and the site has %s", d.path, d.live, d.ours),
			"Raise it in the site, as --overwrite does."})
	}
}
