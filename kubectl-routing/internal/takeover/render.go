package takeover

import (
	"fmt"
	"path/filepath"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kubeflowrouting/kubeflow-routing/internal/manifest"
	"github.com/kubeflowrouting/kubeflow-routing/internal/podenv"
)

// manifests are what kubectl apply -k would send.
type manifests []*unstructured.Unstructured

func render(dir string) (manifests, error) { return renderFrom(filesys.MakeFsOnDisk(), dir) }

// renderAs builds a kustomization as if it were in the file, so that a failure leaves no half-written site.
func renderAs(file string, site kustomization) (manifests, error) {
	text, err := marshal(site)
	if err != nil {
		return nil, err
	}
	disk := filesys.MakeFsOnDisk()
	dir, err := filesys.ConfirmDir(disk, filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	return renderFrom(withFile{disk, dir.Join(filepath.Base(file)), []byte(text)}, dir.String())
}

// withFile is a file system with one more file.
type withFile struct {
	filesys.FileSystem
	path string
	text []byte
}

func (w withFile) ReadFile(path string) ([]byte, error) {
	if path == w.path {
		return w.text, nil
	}
	return w.FileSystem.ReadFile(path)
}

func (w withFile) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if path == w.path {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return w.FileSystem.CleanedAbs(path)
}

func renderFrom(files filesys.FileSystem, dir string) (manifests, error) {
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, dir)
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
	text, err := object.MarshalJSON()
	if err == nil {
		err = manifest.Decode(text, deployment)
	}
	if err != nil {
		return nil, fmt.Errorf("read Deployment %s in the manifests: %w", name, err)
	}
	if managerOf(deployment) == nil {
		return nil, fmt.Errorf("in the manifests, Deployment %s has no container called %s", name, managerName)
	}
	return deployment, nil
}

// configMaps asks the fallback for those that the manifests lack.
func (m manifests) configMaps(fallback podenv.ConfigMaps) podenv.ConfigMaps {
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
	_, found := named(managerIn(m.find("Deployment", deployment).Object), variable, "env")["value"]
	return found
}

func managerIn(deployment fields) fields {
	return named(deployment, managerName, "spec", "template", "spec", "containers")
}

// named returns the item of the list at the path, and not a copy of it.
func named(object fields, name string, path ...string) fields {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	for _, item := range list {
		if entry, _ := item.(fields); entry["name"] == name {
			return entry
		}
	}
	return nil
}
