// Package workload applies StatefulSets and Deployments such that a running pod restarts only when
// its owner asks.
package workload

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// These sit on the workload's own metadata, where writing them restarts nothing.
const (
	// inputsAnnotation is the hash of what the owner asked for when the template was last written.
	inputsAnnotation = "routing.kubeflow.org/pod-inputs"
	// templateAnnotation is the hash of that template, which shows a field that we no longer want.
	templateAnnotation = "routing.kubeflow.org/pod-template"
	// templateKeysAnnotation lists our keys among the template's labels and annotations.
	templateKeysAnnotation = "routing.kubeflow.org/pod-template-keys"
)

// template is a desired pod template, with the rules for when it may replace a live one.
type template struct {
	desired corev1.PodTemplateSpec
	// plain and plainInputs are in the form of [toPlain], and hash and inputs are their fingerprints.
	plain, plainInputs any
	hash, inputs       string
}

func newTemplate(desired corev1.PodTemplateSpec, inputs any) template {
	return template{desired: desired}.with(toPlain(desired), toPlain(inputs))
}

func (t template) with(plain, inputs any) template {
	t.plain, t.plainInputs, t.hash, t.inputs = plain, inputs, fingerprint(plain), fingerprint(inputs)
	return t
}

// spelledAs returns the template with its quantities spelled as in the live one. Inputs that have
// quantities are a pod spec.
func (t template) spelledAs(live *corev1.PodTemplateSpec) template {
	return t.with(spelledAs(toPlain(live), t.plain), spelledAs(toPlain(live.Spec), t.plainInputs))
}

// asked reports whether the owner changed the pod's inputs since the template was last written.
func (t template) asked(workload *metav1.ObjectMeta, live *corev1.PodTemplateSpec) bool {
	stored := workload.Annotations[inputsAnnotation]
	return known(workload, inputsAnnotation) && stored != t.inputs && stored != t.spelledAs(live).inputs
}

// differs ignores what the API server and other writers have added to the live template.
func (t template) differs(workload *metav1.ObjectMeta, live *corev1.PodTemplateSpec) bool {
	matches := func(t template) bool {
		return (!known(workload, templateAnnotation) || workload.Annotations[templateAnnotation] == t.hash) && contains(toPlain(live), t.plain)
	}
	return !matches(t) && !matches(t.spelledAs(live))
}

// sync writes the template if the owner asked, or if it differs and no one's work is at stake.
// Otherwise it only records the hashes of a workload that has none. It reports whether it changed
// anything.
func (t template) sync(workload *metav1.ObjectMeta, live *corev1.PodTemplateSpec, replaceable bool) bool {
	switch {
	case t.asked(workload, live) || replaceable && t.differs(workload, live):
		t.write(workload, live)
	case !known(workload, inputsAnnotation):
		t.spelledAs(live).record(workload, live)
	default:
		return false
	}
	return true
}

// write replaces the pod spec, and merges the metadata so that other writers' keys stay.
func (t template) write(workload *metav1.ObjectMeta, live *corev1.PodTemplateSpec) {
	live.Spec = *t.desired.Spec.DeepCopy()
	metav1.SetMetaDataAnnotation(&live.ObjectMeta, routing.ManagedKeysAnnotation, workload.Annotations[templateKeysAnnotation])
	routing.CopyMetadata(&t.desired, live)
	delete(live.Annotations, routing.ManagedKeysAnnotation)
	t.record(workload, live)
}

func (t template) record(workload *metav1.ObjectMeta, live *corev1.PodTemplateSpec) {
	shared := func(wanted, present map[string]string) map[string]string {
		both := maps.Clone(wanted)
		maps.DeleteFunc(both, func(key, _ string) bool { _, ok := present[key]; return !ok })
		return both
	}
	var listed metav1.ObjectMeta
	routing.CopyMetadata(&metav1.ObjectMeta{
		Labels: shared(t.desired.Labels, live.Labels), Annotations: shared(t.desired.Annotations, live.Annotations),
	}, &listed)
	metav1.SetMetaDataAnnotation(workload, templateKeysAnnotation, listed.Annotations[routing.ManagedKeysAnnotation])
	metav1.SetMetaDataAnnotation(workload, inputsAnnotation, t.inputs)
	metav1.SetMetaDataAnnotation(workload, templateAnnotation, t.hash)
}

// known treats a hash of another format as missing, so that an upgrade is a takeover, not a change.
func known(workload *metav1.ObjectMeta, annotation string) bool {
	return strings.HasPrefix(workload.Annotations[annotation], fingerprintFormat)
}
