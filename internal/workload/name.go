package workload

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// A pod's controller-revision-hash label is the StatefulSet's name and up to 11 more characters.
// The API server admits a longer name, and then no pod can be created.
const maxStatefulSetName = validation.DNS1123LabelMaxLength - 11

// CheckOwnerName returns an error for a name that is too long for the label that marks the owner's pods.
func CheckOwnerName(name string) error {
	if len(name) > validation.DNS1123LabelMaxLength {
		return fmt.Errorf("metadata.name has %d characters, but it must fit in a label, which holds 63", len(name))
	}
	return nil
}

// CanHavePods reports whether Kubernetes can create the pods of a StatefulSet of that name.
func CanHavePods(name string) bool {
	return len(name) <= maxStatefulSetName && len(validation.IsDNS1123Label(name)) == 0
}

// PodName is the name of the StatefulSet's only pod.
func PodName(live *appsv1.StatefulSet) string { return live.Name + "-0" }
