package process

import (
	"errors"
	"flag"
	"os"
	"slices"
	"strings"

	"github.com/kubeflowrouting/kubeflow-routing/internal/upstream"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

// followUpstream applies the variables of Kubeflow's Gateway API proposals to the parsed settings, or
// refuses them. The library does neither, since in an importer those names may mean something else.
func followUpstream(flags *flag.FlagSet, settings *routing.Settings) error {
	istioFlag := false
	flags.Visit(func(f *flag.Flag) { istioFlag = istioFlag || f.Name == "use-istio" })
	if settings.UseGatewayAPI && !istioFlag && upstream.HTTPRoutesOnly(os.Getenv) {
		settings.UseIstio = false
	}
	var errs []error
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(variable, "=")
		errs = append(errs, upstream.Refuse(name, value))
	}
	return errors.Join(errs...)
}
