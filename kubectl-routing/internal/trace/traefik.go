package trace

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/routes"
)

// Traefik's chart sets these.
var traefikLabels = map[string]string{"app.kubernetes.io/name": "traefik"}

// traefikName is how Traefik knows a back end. It cannot tell a-lab in team from lab in team-a.
func traefikName(backend routes.Backend) string {
	words := strings.FieldsFunc(backend.Service.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	return fmt.Sprint(strings.Join(words, "-"), ":", backend.Port)
}

// keepsNamesApart goes by the image's tag, and is false for one that is no version.
func keepsNamesApart(image string) bool {
	image, _, _ = strings.Cut(image, "@")
	release, err := version.ParseGeneric(image[strings.LastIndex(image, ":")+1:])
	if err != nil {
		return false
	}
	return release.AtLeast(version.MustParse("3.7.10")) || release.AtLeast(version.MustParse("3.6.25")) && release.LessThan(version.MustParse("3.7.0"))
}

func (w *walk) checkTraefikNames(ctx context.Context, r *Report) {
	if w.gateway.vendor != traefikVendor {
		return
	}
	byName := remember(w.tracer, "", func() map[string][]client.ObjectKey { return w.traefiksBackends(ctx) })
	for _, backend := range w.chosen.action().Backends {
		for _, other := range byName[traefikName(backend)] {
			if other != backend.Service && !w.runsFixedTraefik(ctx) {
				r.broken(stepCompeting, "NameCollision", 0, "Upgrade Traefik to 3.7.10 or 3.6.25, or rename one of the two servers.",
					"Traefik gives the Services %s and %s one name, so both URLs reach one of them. No pod shows a release that has the fix", backend.Service, other)
			}
		}
	}
}

func (t *tracer) traefiksBackends(ctx context.Context) map[string][]client.ObjectKey {
	byName := map[string][]client.ObjectKey{}
	for _, c := range t.candidates(ctx, t.all, match.Request{}) {
		if t.runningGatewayOf(ctx, c).vendor != traefikVendor {
			continue
		}
		for _, rule := range c.route.Rules {
			for _, backend := range rule.Backends {
				if name := traefikName(backend); !slices.Contains(byName[name], backend.Service) {
					byName[name] = append(byName[name], backend.Service)
				}
			}
		}
	}
	return byName
}

func (t *tracer) runsFixedTraefik(ctx context.Context) bool {
	pods, _ := t.pods(ctx, "", traefikLabels)
	pods = outsideProfiles(ctx, t, pods)
	return len(pods) > 0 && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !keepsNamesApart(pod.Spec.Containers[0].Image) })
}
