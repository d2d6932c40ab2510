package workload

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
)

// WarnOfStalePath tells the owner if its server needs a restart to answer under its path.
func (r Running) WarnOfStalePath(owner client.Object, path string, report *reconciler.Report) {
	if !r.Held {
		return
	}
	if stale := StalePath(&r.StatefulSet.Spec.Template.Spec, path, owner.GetNamespace(), owner.GetName()); stale != "" {
		report.Warn("RestartNeeded", fmt.Sprintf("The pod was made for %s, in another namespace. Stop and start it, so that it answers at %s", stale, path))
	}
}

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
