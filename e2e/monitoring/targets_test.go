package monitoring_test

import (
	"maps"
	"slices"
	"testing"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

// serviceMonitor has the fields that we use. The Prometheus Operator's module would raise our Kubernetes libraries.
type serviceMonitor struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		NamespaceSelector struct {
			MatchNames []string `json:"matchNames"`
		} `json:"namespaceSelector"`
		Selector  metav1.LabelSelector `json:"selector"`
		JobLabel  string               `json:"jobLabel"`
		Endpoints []endpoint           `json:"endpoints"`
	} `json:"spec"`
}

type endpoint struct {
	Port          string `json:"port"`
	Scheme        string `json:"scheme"`
	HonorLabels   bool   `json:"honorLabels"`
	Authorization struct {
		Credentials corev1.SecretKeySelector `json:"credentials"`
	} `json:"authorization"`
	TLSConfig struct {
		InsecureSkipVerify bool `json:"insecureSkipVerify"`
	} `json:"tlsConfig"`
}

// target is where a ServiceMonitor leads.
type target struct {
	endpoint
	deployment *appsv1.Deployment
	port       int32
	// secret is the one that holds the token.
	secret *corev1.Secret
}

// targets does the Prometheus Operator's part: it follows each ServiceMonitor to a container's port, by job.
func (s site) targets(t *testing.T) map[string]target {
	t.Helper()
	targets := map[string]target{}
	for _, monitor := range harness.OfKind[serviceMonitor](t, s, "ServiceMonitor") {
		for _, service := range harness.OfKind[corev1.Service](t, s, "Service") {
			if !slices.Contains(monitor.Spec.NamespaceSelector.MatchNames, service.Namespace) || !selects(t, monitor.Spec.Selector, service.Labels) {
				continue
			}
			found, job := target{endpoint: monitor.Spec.Endpoints[0]}, service.Labels[monitor.Spec.JobLabel]
			found.deployment = one(t, s, "Deployment", func(d *appsv1.Deployment) bool {
				return d.Namespace == service.Namespace && selects(t, metav1.LabelSelector{MatchLabels: service.Spec.Selector}, d.Spec.Template.Labels)
			})
			found.secret = one(t, s, "Secret", func(secret *corev1.Secret) bool {
				credentials := found.Authorization.Credentials
				return secret.Namespace == monitor.Namespace && secret.Name == credentials.Name &&
					secret.Type == corev1.SecretTypeServiceAccountToken && credentials.Key == corev1.ServiceAccountTokenKey
			})
			for _, outer := range service.Spec.Ports {
				for _, inner := range found.deployment.Spec.Template.Spec.Containers[0].Ports {
					if outer.Name == found.Port && outer.TargetPort.StrVal == inner.Name {
						found.port = inner.ContainerPort
					}
				}
			}
			if _, twice := targets[job]; twice {
				t.Errorf("the job %q has two Services", job)
			}
			targets[job] = found
		}
	}
	return targets
}

func selects(t *testing.T, selector metav1.LabelSelector, set labels.Set) bool {
	t.Helper()
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	harness.Must(t, err)
	return parsed.Matches(set)
}

func TestEachControllerOfAnOverlayIsATarget(t *testing.T) {
	t.Parallel()
	for overlay, want := range map[string][]string{"standalone": controllers, "sidecar": controllers, "takeover-without-workspaces": controllers[:3]} {
		built := buildSite(t, overlay)
		targets := built.targets(t)
		if jobs := slices.Sorted(maps.Keys(targets)); !slices.Equal(jobs, want) {
			t.Errorf("%s has the jobs %q", overlay, jobs)
		}
		for job, target := range targets {
			if image := target.deployment.Spec.Template.Spec.Containers[0].Image; image != job || target.port != metricsPort {
				t.Errorf("in %s, the job %s leads to the port %d of %s", overlay, job, target.port, image)
			}
		}
		for _, object := range built {
			if len(want) < len(controllers) && object.GetNamespace() == "kubeflow-workspaces" {
				t.Errorf("%s has no namespace for %s %s", overlay, object.GetKind(), object.GetName())
			}
		}
	}
}

// Nothing here enforces a policy, so this shows only that the API server takes each, and what it selects.
func TestTheGuidesPoliciesSelectEachTarget(t *testing.T) {
	t.Parallel()
	policies, targets := harness.Manifests(t, harness.CodeBlock(t, "guides/monitoring.md", "# site/scraping.yaml")), buildSite(t, "sidecar").targets(t)
	createNamespaces(t)
	for _, policy := range policies {
		harness.Must(t, harness.Cluster.Client.Create(t.Context(), policy.DeepCopy(), client.DryRunAll, client.FieldValidation("Strict")))
	}
	for _, target := range targets {
		namespace, pod := target.deployment.Namespace, target.deployment.Spec.Template.Labels
		one(t, policies, "NetworkPolicy", func(policy *networkingv1.NetworkPolicy) bool {
			return policy.Namespace == namespace && selects(t, policy.Spec.PodSelector, pod) && policy.Spec.Ingress[0].Ports[0].Port.IntVal == target.port
		})
		one(t, policies, "AuthorizationPolicy", func(policy *securityv1.AuthorizationPolicy) bool {
			return policy.Namespace == namespace && selects(t, metav1.LabelSelector{MatchLabels: policy.Spec.GetSelector().GetMatchLabels()}, pod)
		})
	}
}
