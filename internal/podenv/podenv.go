// Package podenv works out what a kubelet would start a container with. It reads no Secret.
package podenv

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// ConfigMaps returns the data of a ConfigMap in the pod's namespace.
type ConfigMaps func(name string, optional bool) (map[string]string, error)

// Settings are what a container is started with.
type Settings struct {
	Variables map[string]string
	// Args are the words after the program's name, whether in command or in args.
	Args []string
	// Unknown names the variables whose values depend on a Secret or on the running pod.
	Unknown []string
	// Secrets names the Secrets in envFrom, which can set any variable.
	Secrets []string
}

// Resolve returns an error where a kubelet would not start the container, and still resolves the rest.
// If supplied is not nil, it is asked for the variables that would otherwise be unknown.
func Resolve(container *corev1.Container, configMaps ConfigMaps, supplied func(name string) (string, bool)) (Settings, error) {
	s := Settings{Variables: map[string]string{}}
	var errs []error
	dataOf := func(name string, optional *bool) (data map[string]string, isRead bool) {
		data, err := configMaps(name, ptr.Deref(optional, false))
		if err != nil && !slices.ContainsFunc(errs, func(seen error) bool { return seen.Error() == err.Error() }) {
			errs = append(errs, err)
		}
		return data, err == nil
	}
	for _, source := range container.EnvFrom {
		if source.SecretRef != nil {
			s.Secrets = append(s.Secrets, source.SecretRef.Name)
		}
		if ref := source.ConfigMapRef; ref != nil {
			data, _ := dataOf(ref.Name, ref.Optional)
			for key, value := range data {
				s.Variables[source.Prefix+key] = value
			}
		}
	}
	for _, variable := range container.Env {
		var value string
		var known bool
		switch from := variable.ValueFrom; {
		case from == nil || variable.Value != "":
			value, known = s.expand(variable.Value)
		case from.ConfigMapKeyRef != nil:
			ref := from.ConfigMapKeyRef
			data, isRead := dataOf(ref.Name, ref.Optional)
			value, known = data[ref.Key]
			if !known && isRead && !ptr.Deref(ref.Optional, false) {
				errs = append(errs, fmt.Errorf("%s needs the key %s, which the ConfigMap %s lacks, so the pod would not start", variable.Name, ref.Key, ref.Name))
			}
			if !known {
				continue
			}
		case supplied != nil:
			value, known = supplied(variable.Name)
		}
		s.set(variable.Name, value, known)
	}
	// Without a command, the image's entry point is the program.
	for _, word := range slices.Concat(container.Command[min(1, len(container.Command)):], container.Args) {
		expanded, _ := s.expand(word)
		s.Args = append(s.Args, expanded)
	}
	return s, errors.Join(errs...)
}

func (s *Settings) set(name, value string, known bool) {
	delete(s.Variables, name)
	s.Unknown = slices.DeleteFunc(s.Unknown, func(other string) bool { return other == name })
	if known {
		s.Variables[name] = value
	} else {
		s.Unknown = append(s.Unknown, name)
	}
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand leaves a reference to a variable that is not set as it is.
func (s *Settings) expand(text string) (expanded string, known bool) {
	known = true
	expanded = reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		name := match[2 : len(match)-1]
		if value, found := s.Variables[name]; found {
			return value
		}
		known = known && !slices.Contains(s.Unknown, name)
		return match
	})
	return expanded, known
}

// IsMounted reports whether a path is on one of the container's volumes.
func IsMounted(container *corev1.Container, path string) bool {
	return slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return strings.HasPrefix(path+"/", strings.TrimSuffix(mount.MountPath, "/")+"/")
	})
}
