package takeover

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// checkQuotas finds where Kubeflow's own CPU limit matters: a quota on limits refuses a pod that has none.
func (c *checker) checkQuotas(ctx context.Context, p pair) {
	had := managerOf(p.live).Resources.Limits.Cpu()
	if had.IsZero() || !managerOf(p.ours).Resources.Limits.Cpu().IsZero() {
		return
	}
	var quotas corev1.ResourceQuotaList
	if err := c.cluster.List(ctx, &quotas, client.InNamespace(p.ours.Namespace)); err != nil {
		add(&c.Unread, Finding{Object: "The ResourceQuotas in " + p.ours.Namespace, Reason: "Forbidden", Message: err.Error()})
	}
	for _, quota := range quotas.Items {
		if _, isLimited := quota.Spec.Hard[corev1.ResourceLimitsCPU]; isLimited {
			c.lose(p.object(), "its CPU limit is "+had.String()+", and ResourceQuota "+quota.Name+" may refuse our pod, which has none", "Patch a CPU limit into the site.")
		}
	}
}

// checkReferences names what a carried value refers to. The manifests that the site replaces may be what holds it.
func (c *checker) checkReferences(p pair) {
	both := referencesOf(p.ours.Spec.Template.Spec).Intersection(referencesOf(p.live.Spec.Template.Spec))
	outside := slices.DeleteFunc(sets.List(both), func(reference string) bool {
		kind, name, _ := strings.Cut(reference, " ")
		return c.site.find(kind, name) != nil
	})
	if len(outside) > 0 {
		add(&c.Notes, Finding{Object: p.object(), Reason: "OutsideSite", Message: "our pod needs what the site does not hold, so keep this from a prune: " + strings.Join(outside, ", ")})
	}
}

// referencesOf returns the ConfigMaps and Secrets of a pod, as "Kind name". It leaves out the one that cert-manager writes.
func referencesOf(pod corev1.PodSpec) sets.Set[string] {
	found := sets.New[string]()
	for _, secret := range pod.ImagePullSecrets {
		found.Insert("Secret " + secret.Name)
	}
	for _, volume := range pod.Volumes {
		switch {
		case volume.ConfigMap != nil:
			found.Insert("ConfigMap " + volume.ConfigMap.Name)
		case volume.Secret != nil && volume.Name != "cert":
			found.Insert("Secret " + volume.Secret.SecretName)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.ConfigMap != nil {
					found.Insert("ConfigMap " + source.ConfigMap.Name)
				}
				if source.Secret != nil {
					found.Insert("Secret " + source.Secret.Name)
				}
			}
		}
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, source := range container.EnvFrom {
			if source.ConfigMapRef != nil {
				found.Insert("ConfigMap " + source.ConfigMapRef.Name)
			}
			if source.SecretRef != nil {
				found.Insert("Secret " + source.SecretRef.Name)
			}
		}
		for _, variable := range container.Env {
			switch from := variable.ValueFrom; {
			case from != nil && from.ConfigMapKeyRef != nil:
				found.Insert("ConfigMap " + from.ConfigMapKeyRef.Name)
			case from != nil && from.SecretKeyRef != nil:
				found.Insert("Secret " + from.SecretKeyRef.Name)
			}
		}
	}
	return found
}
