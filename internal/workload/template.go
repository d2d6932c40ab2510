package workload

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// These annotations are on the workload's own metadata, where writing them restarts nothing.
const (
	// inputsAnnotation is the hash of what the owner asked for when the template was last written.
	inputsAnnotation = "routing.kubeflow.org/pod-inputs"
	// templateAnnotation is the hash of that template, which changes when a field is no longer wanted.
	templateAnnotation = "routing.kubeflow.org/pod-template"
	// templateKeysAnnotation lists our keys among the template's labels and annotations.
	templateKeysAnnotation = "routing.kubeflow.org/pod-template-keys"
)

// template is a desired pod template, with the rules for when it may replace a live one.
type template struct {
	desired corev1.PodTemplateSpec
	// text and inputsText are canonical, and hash and inputs are their hashes.
	text, inputsText jsonText
	hash, inputs     string
}

func newTemplate(desired corev1.PodTemplateSpec, inputs any) template {
	return template{desired: desired}.with(canonical(desired), canonical(inputs))
}

func (t template) with(text, inputs jsonText) template {
	t.text, t.inputsText, t.hash, t.inputs = text, inputs, hashOf(text), hashOf(inputs)
	return t
}

// managedKeysAnnotation is where [routing.CopyMetadata] lists the keys that it set. It is a stored format.
const managedKeysAnnotation = "routing.kubeflow.org/managed-keys"

// spelledAs returns the template with its quantities spelled as in the live one. Inputs that have
// quantities are a pod spec.
func (t template) spelledAs(live *corev1.PodTemplateSpec) template {
	return t.with(spelledAs(canonical(live), t.text), spelledAs(canonical(live.Spec), t.inputsText))
}

// inputsChanged reports whether the owner changed the pod's inputs since the template was last written.
func (t template) inputsChanged(workload *metav1.ObjectMeta, live *corev1.PodTemplateSpec) bool {
	stored := workload.Annotations[inputsAnnotation]
	return hasHash(workload, inputsAnnotation) && stored != t.inputs && stored != t.spelledAs(live).inputs
}

// changedSinceWritten reports whether another template was desired when the live one was written.
func (t template) changedSinceWritten(workload *metav1.ObjectMeta, live *corev1.PodTemplateSpec) bool {
	stored := workload.Annotations[templateAnnotation]
	return hasHash(workload, templateAnnotation) && stored != t.hash && stored != t.spelledAs(live).hash
}

// differs ignores what the API server and other writers have added to the live template.
func (t template) differs(workload *metav1.ObjectMeta, live *corev1.PodTemplateSpec) bool {
	matches := func(t template) bool {
		return (!hasHash(workload, templateAnnotation) || workload.Annotations[templateAnnotation] == t.hash) && contains(canonical(live), t.text)
	}
	return !matches(t) && !matches(t.spelledAs(live))
}

// sync writes the template if the owner asked, or if it differs and no pod holds a user's work.
// Otherwise it only records the hashes of a workload that has none. It reports whether it changed
// anything.
func (t template) sync(workload *metav1.ObjectMeta, live *corev1.PodTemplateSpec, replaceable bool) bool {
	switch {
	case t.inputsChanged(workload, live) || replaceable && t.differs(workload, live):
		t.write(workload, live)
	case !hasHash(workload, inputsAnnotation):
		t.spelledAs(live).record(workload, live)
	default:
		return false
	}
	return true
}

// write replaces the pod spec, and merges the metadata so that other writers' keys stay.
func (t template) write(workload *metav1.ObjectMeta, live *corev1.PodTemplateSpec) {
	live.Spec = *t.desired.Spec.DeepCopy()
	// This describes the old spec, and Kubeflow's controller may have dropped the record that it is ours.
	delete(live.Annotations, diagnosis.DefaultProbeAnnotation)
	metav1.SetMetaDataAnnotation(&live.ObjectMeta, managedKeysAnnotation, workload.Annotations[templateKeysAnnotation])
	routing.CopyMetadata(&t.desired, live)
	delete(live.Annotations, managedKeysAnnotation)
	t.record(workload, live)
}

// record stores the hashes, and which of the template's labels and annotations are ours.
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
	metav1.SetMetaDataAnnotation(workload, templateKeysAnnotation, listed.Annotations[managedKeysAnnotation])
	metav1.SetMetaDataAnnotation(workload, inputsAnnotation, t.inputs)
	metav1.SetMetaDataAnnotation(workload, templateAnnotation, t.hash)
}

// hasHash treats a hash of another format as missing, so that an upgrade is a takeover, not a change.
func hasHash(workload *metav1.ObjectMeta, annotation string) bool {
	return strings.HasPrefix(workload.Annotations[annotation], hashFormat)
}
