// Package children recognizes an owner's workload, Service and route by the names and shapes that
// Kubeflow's controllers and ours give them. That is how they are found at a takeover and after a restore.
//
// Anyone may have made an object that has no owner, so that needs more: a label or a pod that only these
// controllers give it. A Service or route that has neither is known by the child that it leads to.
package children

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

// Recognizer is what a set and a publisher take as Recognize.
type Recognizer[T any] = func(owner client.Object, found T, controlled bool) (name string, hasShape bool)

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
	// NameKey is the key in Selector that holds a Deployment's name, which may be the hashed one. Default none.
	NameKey string
	// OwnKey is a key by which our Services select, and neither Kubeflow's nor a user's would. Default none.
	OwnKey string
	// Path is part of the route's prefixes.
	Path string
	// IsPort matches the Service's ports.
	IsPort func(corev1.ServicePort) bool
	// IsExtraPort matches optional ports, which alone do not make a Service ours. Default none.
	IsExtraPort func(corev1.ServicePort) bool
	// IsPod matches only the pod templates that these controllers make. A kind without Labels needs it.
	IsPod func(*corev1.PodTemplateSpec) bool
}

// Workload recognizes a StatefulSet or a Deployment.
func (k Kind) Workload(owner, found client.Object, controlled bool) (name string, hasShape bool) {
	var selector *metav1.LabelSelector
	var pod *corev1.PodTemplateSpec
	var serviceName string
	switch found := found.(type) {
	case *appsv1.StatefulSet:
		selector, pod, serviceName = found.Spec.Selector, &found.Spec.Template, found.Spec.ServiceName
	case *appsv1.Deployment:
		selector, pod = found.Spec.Selector, &found.Spec.Template
	default:
		return "", false
	}
	d := k.Of(client.ObjectKeyFromObject(owner))
	generated := serviceName == "" && (d.IsPod == nil || d.IsPod(pod))
	hasShape = d.isSelector(selector.MatchLabels, found) && len(selector.MatchExpressions) == 0 && (controlled || hasOurLabel(found.GetLabels()) || generated)
	return d.identify(d.Name, found.GetName(), found.GetLabels(), controlled, hasShape)
}

// Service is [Kind.ServiceOf] for a caller that does not know the owner's workload.
func (k Kind) Service(owner, found client.Object, controlled bool) (name string, hasShape bool) {
	return k.ServiceOf(nil)(owner, found, controlled)
}

// ServiceOf recognizes the Service of an owner whose workload has its usual name and that selector. A
// Service that the owner controls may have been edited, and is repaired.
func (k Kind) ServiceOf(workloadSelector map[string]string) Recognizer[client.Object] {
	return func(owner, found client.Object, controlled bool) (name string, hasShape bool) {
		service, ok := found.(*corev1.Service)
		if !ok {
			return "", false
		}
		d, spec := k.Of(client.ObjectKeyFromObject(owner)), &service.Spec
		exact := spec.Type == corev1.ServiceTypeClusterIP && !slices.ContainsFunc(spec.Ports, d.isForeignPort)
		proven := d.showsMaker(service.Labels) || spec.Selector[d.OwnKey] != "" || maps.Equal(spec.Selector, workloadSelector)
		hasShape = d.isSelector(spec.Selector, found) && slices.ContainsFunc(spec.Ports, d.IsPort) && (controlled || exact && proven)
		return d.identify(d.Name, found.GetName(), found.GetLabels(), controlled, hasShape)
	}
}

// Namer gives the hashed names of an owner's Services, as their [owned.Set] does.
type Namer interface {
	FallbackName(owner client.Object, preferred string) string
}

// RouteTo recognizes a route by a rule from the owner's path to its Service. isOwn reports whether the owner
// is known to have that Service.
func (k Kind) RouteTo(services Namer, isOwn func(owner client.Object, service string) bool) Recognizer[routing.Route] {
	return func(owner client.Object, found routing.Route, controlled bool) (string, bool) {
		usual := k.Of(client.ObjectKeyFromObject(owner))
		fallback := services.FallbackName(owner, usual.Name)
		for _, rule := range found.Rules {
			// A route that was restored under another namespace name has the old one in its name and path.
			for _, namespace := range append([]string{owner.GetNamespace()}, strings.Split(rule.Prefix, "/")...) {
				d := k.Of(client.ObjectKey{Namespace: namespace, Name: owner.GetName()})
				if strings.Contains(rule.Prefix, d.Path) && (rule.Service == d.Name || rule.Service == fallback || d.isGenerated(rule.Service)) {
					proven := controlled || d.showsMaker(found.Labels) || isOwn(owner, rule.Service)
					return d.identify(d.RouteName, found.Name, found.Labels, controlled, proven)
				}
			}
		}
		return usual.identify(usual.RouteName, found.Name, found.Labels, controlled, false)
	}
}

func (d Description) isSelector(selector map[string]string, of client.Object) bool {
	if hasOurLabel(of.GetLabels()) && selector[d.NameKey] != "" {
		selector = labels.Merge(selector, labels.Set{d.NameKey: d.Selector[d.NameKey]})
	}
	return has(selector, d.Selector)
}

// showsMaker reports whether an object has labels that only Kubeflow's controller or ours sets.
func (d Description) showsMaker(objectLabels map[string]string) bool {
	return hasOurLabel(objectLabels) || len(d.Labels) > 0 && has(objectLabels, d.Labels)
}

func hasOurLabel(objectLabels map[string]string) bool {
	return objectLabels[owned.OwnerKindLabel] != ""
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
