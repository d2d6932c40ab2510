package tensorboard

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/lenient"
	"github.com/kubeflowrouting/kubeflow-routing/internal/lists"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

// Options are the controller's own settings. Each reaches a pod at its next start.
type Options struct {
	image                     string
	rwoScheduling             bool
	requests, limits          quantities
	serviceAccount, envSecret string
	exposure                  expose.Options
}

// DefaultOptions returns Kubeflow's defaults.
func DefaultOptions() *Options { return &Options{image: "tensorflow/tensorflow:2.5.1"} }

// BindFlags reads the environment and defines the flags.
func (o *Options) BindFlags(flags *flag.FlagSet) error {
	return errors.Join(
		envflag.Var(flags, &o.image, envflag.String, "tensorboard-image", "Image that has /usr/local/bin/tensorboard, /bin/sh and sleep.", "TENSORBOARD_IMAGE"),
		envflag.Var(flags, &o.rwoScheduling, envflag.Bool, "rwo-pvc-scheduling", "Prefer the node that holds a ReadWriteOnce claim.", "RWO_PVC_SCHEDULING"),
		envflag.Var(flags, &o.requests, parseQuantities, "tensorboard-requests", "Resource requests, as in cpu=100m,memory=512Mi.", "TENSORBOARD_REQUESTS"),
		envflag.Var(flags, &o.limits, parseQuantities, "tensorboard-limits", "Resource limits, as in cpu=1,memory=2Gi.", "TENSORBOARD_LIMITS"),
		envflag.Var(flags, &o.serviceAccount, parseObjectName, "tensorboard-service-account",
			"ServiceAccount of the pods; the namespace's default if unset.", "TENSORBOARD_SERVICE_ACCOUNT"),
		envflag.Var(flags, &o.envSecret, parseObjectName, "tensorboard-env-secret",
			"Secret in a Tensorboard's namespace whose keys become variables when the logs are at a URL.", "TENSORBOARD_ENV_SECRET"),
		o.exposure.BindFlags(flags),
	)
}

// validate checks the settings against each other.
func (o *Options) validate() error {
	for name, limit := range o.limits {
		if request := o.requests[name]; request.Cmp(limit) > 0 {
			return fmt.Errorf("TENSORBOARD_REQUESTS has %s=%s: it takes at most the %s of TENSORBOARD_LIMITS", name, &request, &limit)
		}
	}
	return nil
}

func parseObjectName(text string) (string, error) {
	name := strings.ToLower(text)
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return "", errors.New("it takes the name of an object, without its namespace")
	}
	return name, nil
}

type quantities corev1.ResourceList

var settableResources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

func parseQuantities(text string) (quantities, error) {
	items, err := lists.Split(text)
	parsed := quantities{}
	for _, item := range items {
		key, value, _ := strings.Cut(item, "=")
		name := corev1.ResourceName(strings.ToLower(strings.TrimSpace(key)))
		quantity, err := lenient.ParseQuantity(strings.TrimSpace(value))
		if errors.Is(err, lenient.ErrUnwieldy) {
			return nil, fmt.Errorf("%w, unlike %q", err, item)
		}
		if _, repeated := parsed[name]; repeated || err != nil || quantity.Sign() < 0 || !slices.Contains(settableResources, name) {
			return nil, fmt.Errorf("it takes cpu, memory and ephemeral-storage once each, as in cpu=100m,memory=512Mi, and not %q", item)
		}
		// Beyond its documented range, a quantity may be printed as another: 1000E as 1.
		if quantity.CmpInt64(math.MaxInt64) > 0 {
			return nil, fmt.Errorf("a quantity may be at most 2^63-1, unlike %q", item)
		}
		parsed[name] = quantity
	}
	return parsed, err
}

func (q quantities) String() string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(q)) {
		items = append(items, fmt.Sprintf("%s=%s", name, new(q[name])))
	}
	return strings.Join(items, ",")
}
