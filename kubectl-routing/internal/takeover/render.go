package takeover

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// manifests are what kubectl apply -k would send.
type manifests []*unstructured.Unstructured

func render(dir string) (manifests, error) {
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, fmt.Errorf("build %s: %w", dir, err)
	}
	var all manifests
	for _, resource := range built.Resources() {
		object := &unstructured.Unstructured{}
		text, err := resource.MarshalJSON()
		if err == nil {
			err = object.UnmarshalJSON(text)
		}
		if err != nil {
			return nil, fmt.Errorf("build %s: %w", dir, err)
		}
		all = append(all, object)
	}
	return all, nil
}

// find needs no namespace, since our names differ from controller to controller.
func (m manifests) find(kind, name string) *unstructured.Unstructured {
	if i := slices.IndexFunc(m, func(o *unstructured.Unstructured) bool { return o.GetKind() == kind && o.GetName() == name }); i >= 0 {
		return m[i]
	}
	return nil
}

// deployment returns nil if there is none of that name.
func (m manifests) deployment(name string) (*appsv1.Deployment, error) {
	object, deployment := m.find("Deployment", name), &appsv1.Deployment{}
	if object == nil {
		return nil, nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, deployment); err != nil {
		return nil, fmt.Errorf("read Deployment %s in the manifests: %w", name, err)
	}
	if managerOf(deployment) == nil {
		return nil, fmt.Errorf("in the manifests, Deployment %s has no container called %s", name, managerName)
	}
	return deployment, nil
}

func deploymentIn(dir, name string) (*appsv1.Deployment, error) {
	all, err := render(dir)
	if err != nil {
		return nil, err
	}
	deployment, err := all.deployment(name)
	if err == nil && deployment == nil {
		err = fmt.Errorf("%s has no Deployment %s", dir, name)
	}
	return deployment, err
}

// configMaps asks the fallback for those that the manifests lack.
func (m manifests) configMaps(fallback configMaps) configMaps {
	return func(name string, optional bool) (map[string]string, error) {
		object := m.find("ConfigMap", name)
		if object == nil {
			return fallback(name, optional)
		}
		data, _, err := unstructured.NestedStringMap(object.Object, "data")
		return data, err
	}
}

// clearsValue reports whether the Deployment gives the variable a value, which may be the empty one
// that Go's types cannot tell from none.
func (m manifests) clearsValue(deployment, variable string) bool {
	named := func(object fields, name string, path ...string) fields {
		list, _, _ := unstructured.NestedSlice(object, path...)
		for _, item := range list {
			if entry, _ := item.(fields); entry["name"] == name {
				return entry
			}
		}
		return nil
	}
	manager := named(m.find("Deployment", deployment).Object, managerName, "spec", "template", "spec", "containers")
	_, found := named(manager, variable, "env")["value"]
	return found
}
