package kinds_test

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeflowrouting/kubeflow-routing/routing/kinds"
)

// The error of [kinds.Watch.Reader] tells a kind that is known to be missing from one that is in doubt.
func ExampleUnavailableError() {
	var err error = &kinds.UnavailableError{Kind: schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}}

	var unavailable *kinds.UnavailableError
	if errors.Is(err, kinds.ErrUnknown) {
		fmt.Println("change nothing")
	} else if errors.As(err, &unavailable) {
		fmt.Println("tell the owner:", unavailable)
	}
	// Output: tell the owner: the cluster does not serve Widget (example.com/v1); is its CRD installed?
}
