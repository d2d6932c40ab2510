// Package children recognizes an owner's workload, Service and route by the names and shapes that
// Kubeflow's controllers and ours give them. That is how they are found at a takeover and after a restore.
package children

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// Kind describes the children of one kind of owner.
type Kind struct {
	// Of must use only the owner's namespace and name, so that an invalid spec hides no child.
	Of func(owner client.ObjectKey) Description
	// NameLabel holds the owner's name on each child, if Kubeflow generates their names.
	NameLabel string
}

// Description is what all of an owner's children have had in common, whichever controller made them.
type Description struct {
	// Name is that of the workload and the Service, and RouteName that of the route.
	Name, RouteName string
	// IsGenerated reports whether Kubeflow's controller could have generated a name. Default never.
	IsGenerated func(name string) bool
	// Labels are on every child, and Selector is part of the workload's and the Service's.
	Labels, Selector map[string]string
	// Path is part of the route's prefixes.
	Path string
	// IsPort matches the Service's ports.
	IsPort func(corev1.ServicePort) bool
	// IsExtraPort matches optional ports, which alone do not make a Service ours. Default none.
	IsExtraPort func(corev1.ServicePort) bool
	// IsPod matches the pod template of a workload without an owner, if the selector is not enough. Default any.
	IsPod func(*corev1.PodTemplateSpec) bool
}

// Workload recognizes a StatefulSet or a Deployment.
func (k Kind) Workload(owner, found client.Object) (name string, hasShape bool) {
	var selector *metav1.LabelSelector
	var pod *corev1.PodTemplateSpec
	switch found := found.(type) {
	case *appsv1.StatefulSet:
		selector, pod = found.Spec.Selector, &found.Spec.Template
	case *appsv1.Deployment:
		selector, pod = found.Spec.Selector, &found.Spec.Template
	default:
		return "", false
	}
	d, controlled := k.Of(client.ObjectKeyFromObject(owner)), metav1.IsControlledBy(found, owner)
	hasShape = has(selector.MatchLabels, d.Selector) && len(selector.MatchExpressions) == 0 && (controlled || d.IsPod == nil || d.IsPod(pod))
	return d.identify(d.Name, found.GetName(), found.GetLabels(), controlled, hasShape)
}

// Service recognizes a Service. One that the owner controls may have been edited, and is repaired.
func (k Kind) Service(owner, found client.Object) (name string, hasShape bool) {
	service, ok := found.(*corev1.Service)
	if !ok {
		return "", false
	}
	d, controlled, spec := k.Of(client.ObjectKeyFromObject(owner)), metav1.IsControlledBy(found, owner), &service.Spec
	exact := spec.Type == corev1.ServiceTypeClusterIP && !slices.ContainsFunc(spec.Ports, d.isForeignPort)
	hasShape = has(spec.Selector, d.Selector) && slices.ContainsFunc(spec.Ports, d.IsPort) && (controlled || exact)
	return d.identify(d.Name, found.GetName(), found.GetLabels(), controlled, hasShape)
}

// Route recognizes a route by a rule from the owner's path to its Service, whose name may be the fallback.
func (k Kind) Route(owner client.Object, found routing.Route, controlled bool, fallbackService string) (name string, hasShape bool) {
	for _, rule := range found.Rules {
		// A route that was restored under another namespace name has the old one in its name and path.
		for _, namespace := range append([]string{owner.GetNamespace()}, strings.Split(rule.Prefix, "/")...) {
			d := k.Of(client.ObjectKey{Namespace: namespace, Name: owner.GetName()})
			if strings.Contains(rule.Prefix, d.Path) && (rule.Service == d.Name || rule.Service == fallbackService || d.isGenerated(rule.Service)) {
				return d.identify(d.RouteName, found.Name, found.Labels, controlled, true)
			}
		}
	}
	d := k.Of(client.ObjectKeyFromObject(owner))
	return d.identify(d.RouteName, found.Name, found.Labels, controlled, false)
}

// identify accepts the labels in place of a generated name, and the owner reference in place of the labels.
func (d Description) identify(usual, name string, objectLabels map[string]string, controlled, hasShape bool) (string, bool) {
	labelled := has(objectLabels, d.Labels)
	if d.isGenerated(name) || d.IsGenerated != nil && controlled && labelled && hasShape {
		usual = name
	}
	return usual, hasShape && (labelled || controlled)
}

func (d Description) isForeignPort(port corev1.ServicePort) bool {
	return !d.IsPort(port) && (d.IsExtraPort == nil || !d.IsExtraPort(port))
}

func (d Description) isGenerated(name string) bool {
	return d.IsGenerated != nil && d.IsGenerated(name)
}

func has(all, part map[string]string) bool {
	return labels.SelectorFromValidatedSet(part).Matches(labels.Set(all))
}
