package guard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/reason"
)

const useWaypointLabel = "istio.io/use-waypoint"

// checkProfile objects to a route if the owner is in a profile, and Istio would not check the requests to one
// of the Services. Servers in a profile have no password, since they rely on that check.
func (g *Guard) checkProfile(ctx context.Context, owner client.Object, services sets.Set[string], verdict *Verdict) error {
	if !g.checksProfiles() || owner.GetNamespace() == "" || verdict.Action == Withdraw {
		return nil
	}
	var errs []error
	for _, name := range sets.List(services) {
		action, why, err := g.judgeService(ctx, owner, name)
		if err != nil {
			found := fault.Of(err, reason.Retrying)
			action, why = Hold, &problem{found.Reason, "Cannot tell whether access is enforced: " + err.Error()}
			errs = append(errs, found.Retry)
		}
		verdict.object(action, why)
	}
	return errors.Join(errs...)
}

func (g *Guard) judgeService(ctx context.Context, owner client.Object, name string) (Action, *problem, error) {
	namespace, namespaceErr := g.readNamespace(ctx, owner.GetNamespace())
	inProfile, profileErr := false, namespaceErr
	if namespaceErr == nil {
		inProfile, profileErr = g.isProfile(ctx, namespace)
	}
	if !inProfile && profileErr == nil {
		return Publish, nil, nil
	}
	service, err := g.readService(ctx, owner, name)
	if service == nil {
		return Hold, problemf(reason.NoService, "The route waits for Service %q", name), err
	}
	pods, err := g.readPods(ctx, service)
	if err != nil {
		return Hold, nil, err
	}
	if namespaceErr != nil {
		namespace = emptyNamespace()
	}
	if len(pods) == 0 {
		pods, err = g.readNextPod(ctx, owner, namespace.Labels)
	}
	action, why := judgePods(namespace.Labels, service, pods, g.isOn())
	// Pods with sidecars are safe in any namespace, so a failed read does not hold up their route.
	if why == nil {
		return Publish, nil, err
	}
	return action, why, errors.Join(err, profileErr)
}

// isProfile goes by what Kubeflow's profile controller writes: the Namespace, and a grant for its owner.
func (g *Guard) isProfile(ctx context.Context, namespace *metav1.PartialObjectMetadata) (bool, error) {
	isProfile := func(ref metav1.OwnerReference) bool {
		return ref.Kind == "Profile" && strings.HasPrefix(ref.APIVersion, "kubeflow.org/")
	}
	if namespace.Labels["app.kubernetes.io/part-of"] == "kubeflow-profile" || slices.ContainsFunc(namespace.OwnerReferences, isProfile) {
		return true, nil
	}
	policies, err := g.readPolicies(ctx, sets.New(namespace.Name))
	if fault.NotServed(err) {
		return false, nil
	}
	return slices.ContainsFunc(policies, policy.isGrant), err
}

// readNextPod returns the pod that the owner's template would give, as Istio's injector would leave it.
func (g *Guard) readNextPod(ctx context.Context, owner client.Object, namespace map[string]string) ([]corev1.Pod, error) {
	if g.options.Template == nil {
		return nil, nil
	}
	template, err := g.options.Template(ctx, owner)
	if err != nil {
		return nil, fmt.Errorf("read the pod template: %w", err)
	}
	if template == nil {
		return nil, nil
	}
	return []corev1.Pod{afterInjection(template, namespace)}, nil
}

func afterInjection(template *corev1.PodTemplateSpec, namespace map[string]string) corev1.Pod {
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: template.Labels, Annotations: maps.Clone(template.Annotations)}, Spec: template.Spec}
	_, namespaceDecides := namespace["istio-injection"]
	asks := !namespaceDecides && (pod.Labels[injectKey] == "true" || pod.Labels[revisionLabel] != "")
	if refusesSidecar(&pod) || pod.Spec.HostNetwork || !injects(namespace) && !asks {
		return pod
	}
	if slices.ContainsFunc(containersOf(&pod), isInjectedContainer) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, overridesKey, "")
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, sidecarStatusKey, `{"containers":["`+sidecarName+`"]}`)
	pod.Spec.Containers = append(slices.Clip(pod.Spec.Containers), corev1.Container{Name: sidecarName})
	return pod
}

func isInjectedContainer(container corev1.Container) bool {
	return slices.Contains([]string{sidecarName, "istio-init", "istio-validation"}, container.Name)
}

// judgePods returns no problem if Istio checks every request to the Service's pods.
func judgePods(namespace map[string]string, service *corev1.Service, pods []corev1.Pod, hasWaypoint bool) (Action, *problem) {
	plane, why := dataplaneOf(namespace, pods)
	if plane == noMesh {
		return Withdraw, why
	}
	verdict := Verdict{Action: Publish}
	for i := range pods {
		if hasSidecar(&pods[i]) {
			verdict.object(judgeSidecar(&pods[i], service))
		}
	}
	// ztunnel alone refuses the gateway, but admits all that a waypoint in the profile forwards.
	waypoint, labelled := service.Labels[useWaypointLabel]
	if !labelled {
		waypoint = namespace[useWaypointLabel]
	}
	if plane == ztunnel && !hasWaypoint && !isLabelled(service) && waypoint != "" && waypoint != "none" {
		verdict.object(Hold, problemf(reason.EnforcementUnknown,
			"Requests pass the waypoint %s, which ignores a profile's policies. Set AMBIENT_WAYPOINT, or REQUIRE_MESH_AUTHORIZATION=false if it has policies of its own", waypoint))
	}
	if verdict.Action == Publish {
		return Publish, nil
	}
	return verdict.Action, &problem{verdict.Reason, verdict.Message}
}
