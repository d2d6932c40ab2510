package routing

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// managedKeysAnnotation lists the labels and annotations that this library set on an object, sorted
// and comma-separated, as in "annotation:note,label:app". Only listed keys are ever removed.
const managedKeysAnnotation = "routing.kubeflow.org/managed-keys"

const (
	labelEntry      = "label:"
	annotationEntry = "annotation:"
)

// CopyMetadata merges the labels and annotations of desired into target, and reports whether target
// changed. Keys that an earlier call set and desired no longer has are removed. Other writers' keys
// stay. The annotation routing.kubeflow.org/managed-keys tells them apart.
func CopyMetadata(desired, target metav1.Object) bool {
	return copyMetadata(desired, target, false)
}

// copyMetadata needs to know whether the target has changed already: a missing list of keys is written
// along with another change, but does not cause an update by itself.
func copyMetadata(desired, target metav1.Object, changed bool) bool {
	oldList, hadList := target.GetAnnotations()[managedKeysAnnotation]
	oldEntries := sets.New(strings.Split(oldList, ",")...)
	var entries []string

	merge := func(kind string, wanted, present map[string]string) map[string]string {
		merged := make(map[string]string, len(present)+len(wanted))
		for key, value := range present {
			if !oldEntries.Has(kind + key) {
				merged[key] = value
			}
		}
		for key, value := range wanted {
			if key != managedKeysAnnotation {
				merged[key] = value
				entries = append(entries, kind+key)
			}
		}
		changed = changed || !maps.Equal(merged, present)
		return merged
	}
	labels := merge(labelEntry, desired.GetLabels(), target.GetLabels())
	annotations := merge(annotationEntry, desired.GetAnnotations(), target.GetAnnotations())

	slices.Sort(entries)
	list := strings.Join(entries, ",")
	if !changed && (!hadList || list == oldList) {
		return false
	}
	if annotations[managedKeysAnnotation] = list; list == "" {
		delete(annotations, managedKeysAnnotation)
	}
	target.SetLabels(nilIfEmpty(labels))
	target.SetAnnotations(nilIfEmpty(annotations))
	return true
}

func nilIfEmpty(values map[string]string) map[string]string {
	if len(values) == 0 {
		return nil
	}
	return values
}
