package admission

import (
	"context"
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// Each costs a request to the API server.
const maxCheckedSources = 64

var volumesPath = templatePath.Child("volumes")

// source is an object that a Workspace mounts.
type source struct {
	kind string
	name v1beta1.ObjectName
}

type ownMount struct {
	source
	at *field.Path
	// path is empty for the home volume, whose place the kind chooses.
	path v1beta1.MountPath
}

func ownMounts(volumes v1beta1.Volumes) []ownMount {
	var mounts []ownMount
	if volumes.Home != "" {
		mounts = append(mounts, ownMount{source: source{"PersistentVolumeClaim", volumes.Home}, at: volumesPath.Child("home")})
	}
	for _, data := range volumes.Data {
		mounts = append(mounts, ownMount{source{"PersistentVolumeClaim", data.PVCName}, volumesPath.Child("data").Key(string(data.MountPath)), data.MountPath})
	}
	for _, secret := range volumes.Secrets {
		mounts = append(mounts, ownMount{source{"Secret", secret.SecretName}, volumesPath.Child("secrets").Key(string(secret.MountPath)), secret.MountPath})
	}
	return mounts
}

// checkMountPaths lets the home volume replace a mount of the kind's, as the kind chose both paths.
func (f *findings) checkMountPaths(volumes v1beta1.Volumes, kind *v1beta1.KindPodTemplate) {
	takenBy := map[string]string{}
	for _, mount := range kind.ExtraVolumeMounts {
		takenBy[path.Clean(mount.MountPath)] = "the WorkspaceKind's volume " + mount.Name
	}
	for _, mount := range ownMounts(volumes) {
		if mount.path == "" {
			takenBy[path.Clean(string(kind.VolumeMounts.Home))] = "the home volume"
		} else if place := path.Clean(string(mount.path)); takenBy[place] == "" {
			takenBy[place] = fmt.Sprintf("%s %s", mount.kind, mount.name)
		} else {
			f.add(checkMountPaths, field.Invalid(mount.at, string(mount.name), takenBy[place]+" is mounted at this path"))
		}
	}
}

// checkCanMount reads only metadata, and gives one answer for a missing object and an unlabelled one.
func (f *findings) checkCanMount(ctx context.Context, server client.Reader, old, workspace *v1beta1.Workspace) error {
	settled := sets.New[source]()
	if old != nil {
		for _, mount := range ownMounts(old.Spec.PodTemplate.Volumes) {
			settled.Insert(mount.source)
		}
	}
	before := len(settled)
	for _, mount := range ownMounts(workspace.Spec.PodTemplate.Volumes) {
		if settled.Has(mount.source) {
			continue
		}
		if settled.Insert(mount.source); len(settled)-before > maxCheckedSources {
			f.add(refuse, field.Forbidden(volumesPath, fmt.Sprintf("at most %d claims and Secrets can be added at once", maxCheckedSources)))
			return nil
		}
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(mount.kind))
		if err := server.Get(ctx, client.ObjectKey{Namespace: workspace.Namespace, Name: string(mount.name)}, object); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("check that %s %s may be mounted: %w", mount.kind, mount.name, err)
		}
		if object.Labels[v1beta1.CanMountLabel] != "true" {
			f.add(refuse, field.Invalid(mount.at, string(mount.name), fmt.Sprintf("there is no such %s with the label %s=true", mount.kind, v1beta1.CanMountLabel)))
		}
	}
	return nil
}
