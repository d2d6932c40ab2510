package workload

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// StalePath finds the path of another namespace in a pod's variables or arguments, as a restore under
// another namespace name leaves it. path is the owner's own path, in which the namespace is followed
// by the owner's name. The result is empty if there is no such path.
func StalePath(pod *corev1.PodSpec, path, namespace, name string) string {
	base, _, found := strings.Cut(path, "/"+namespace+"/"+name+"/")
	if !found {
		return ""
	}
	var stale *regexp.Regexp
	for _, container := range pod.Containers {
		texts := slices.Concat(container.Command, container.Args)
		for _, variable := range container.Env {
			texts = append(texts, variable.Value)
		}
		for _, text := range texts {
			if !strings.Contains(text, base+"/") || strings.Contains(text, base+"/"+namespace+"/"+name) {
				continue
			}
			if stale == nil {
				stale = regexp.MustCompile(`(?:^|[="' ])(` + regexp.QuoteMeta(base) + `/[a-z0-9-]+/` + regexp.QuoteMeta(name) + `)(?:$|[/"' ])`)
			}
			if match := stale.FindStringSubmatch(text); match != nil {
				return match[1]
			}
		}
	}
	return ""
}
