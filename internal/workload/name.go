package workload

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
)

// CheckOwnerName returns an error for a name that is too long for the label that marks the owner's pods.
func CheckOwnerName(name string) error {
	if len(name) > validation.DNS1123LabelMaxLength {
		return fmt.Errorf("metadata.name has %d characters, but it must fit in a label, which holds 63", len(name))
	}
	return nil
}
