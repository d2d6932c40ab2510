package podtemplate

import (
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

var ownVolumeName = regexp.MustCompile(`^(home-volume|(data|secret)-volume-\d+)$`)

// IsOwnVolume reports whether a Workspace's own volume can have this name.
func IsOwnVolume(name string) bool { return ownVolumeName.MatchString(name) }

type storage struct {
	volumes      []corev1.Volume
	mounts       []corev1.VolumeMount
	names, paths sets.Set[string]
}

// storageFor lets the first claim to a name or path win. Admission refuses new collisions.
func storageFor(own v1beta1.Volumes, kind *v1beta1.KindPodTemplate) storage {
	s := storage{names: sets.New[string](), paths: sets.New[string]()}
	if own.Home != "" {
		s.addOwn("home-volume", kind.VolumeMounts.Home, false, claim(own.Home, false))
	}
	for i, data := range own.Data {
		s.addOwn(fmt.Sprintf("data-volume-%d", i), data.MountPath, data.ReadOnly, claim(data.PVCName, data.ReadOnly))
	}
	for i, secret := range own.Secrets {
		source := &corev1.SecretVolumeSource{SecretName: string(secret.SecretName), DefaultMode: secret.DefaultMode}
		s.addOwn(fmt.Sprintf("secret-volume-%d", i), secret.MountPath, false, corev1.VolumeSource{Secret: source})
	}
	for _, volume := range kind.ExtraVolumes {
		s.addVolume(volume)
	}
	for _, mount := range kind.ExtraVolumeMounts {
		s.addMount(mount)
	}
	s.mergeClaims()
	return s
}

// mergeClaims leaves one volume for each claim, since the kubelet waits for ever for a second one.
// A mount of a read-only volume stays read-only.
func (s *storage) mergeClaims() {
	var merged []corev1.Volume
	placeOf := map[string]int{} // by claim
	// becomes has the name and the mode for the mounts of each volume that shares its claim.
	becomes := map[string]corev1.VolumeMount{}
	for _, volume := range s.volumes {
		source := volume.PersistentVolumeClaim
		if source == nil {
			merged = append(merged, volume)
			continue
		}
		at, seen := placeOf[source.ClaimName]
		if !seen {
			placeOf[source.ClaimName], merged = len(merged), append(merged, volume)
			continue
		}
		name, readOnly := merged[at].Name, merged[at].PersistentVolumeClaim.ReadOnly
		becomes[name] = corev1.VolumeMount{Name: name, ReadOnly: becomes[name].ReadOnly || readOnly}
		becomes[volume.Name] = corev1.VolumeMount{Name: name, ReadOnly: source.ReadOnly}
		merged[at].VolumeSource = claim(v1beta1.ObjectName(source.ClaimName), readOnly && source.ReadOnly)
	}
	for i, mount := range s.mounts {
		if to, shares := becomes[mount.Name]; shares {
			s.mounts[i].Name, s.mounts[i].ReadOnly = to.Name, mount.ReadOnly || to.ReadOnly
		}
	}
	s.volumes = merged
}

func claim(name v1beta1.ObjectName, readOnly bool) corev1.VolumeSource {
	return corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: string(name), ReadOnly: readOnly}}
}

func (s *storage) addOwn(name string, path v1beta1.MountPath, readOnly bool, source corev1.VolumeSource) {
	if !s.paths.Has(string(path)) {
		s.addVolume(corev1.Volume{Name: name, VolumeSource: source})
		s.addMount(corev1.VolumeMount{Name: name, MountPath: string(path), ReadOnly: readOnly})
	}
}

func (s *storage) addVolume(volume corev1.Volume) {
	if !s.names.Has(volume.Name) {
		s.names.Insert(volume.Name)
		s.volumes = append(s.volumes, volume)
	}
}

func (s *storage) addMount(mount corev1.VolumeMount) {
	if s.names.Has(mount.Name) && !s.paths.Has(mount.MountPath) {
		s.paths.Insert(mount.MountPath)
		s.mounts = append(s.mounts, mount)
	}
}
