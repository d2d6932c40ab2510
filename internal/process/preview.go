package process

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
)

// The exit codes match those of diff and kubectl diff.
const (
	exitNoChange = 0
	exitChanges  = 1
	exitError    = 2
)

// dryRun prints what a real run would do, and returns the exit code.
func dryRun(ctx context.Context, program Program, options *options) int {
	for _, note := range options.notes {
		fmt.Fprintf(os.Stderr, "%s: note: %s\n", program.Name, note)
	}
	changes, err := printPreview(ctx, program, options)
	switch {
	case err != nil:
		fmt.Fprintf(os.Stderr, "%s: the dry run failed: %v\n", program.Name, err)
		return exitError
	case changes:
		return exitChanges
	}
	return exitNoChange
}

func printPreview(ctx context.Context, program Program, options *options) (changes bool, _ error) {
	// The manager opens some of its ports as it is made.
	options.metricsAddress, options.probeAddress, options.pprofAddress = "0", "0", "0"
	options.webhooks = false
	mgr, err := newManager(program, options)
	if err != nil {
		return false, err
	}
	result, err := mgr.Manager.(*preview.Manager).Run(ctx, options.workers) //nolint:forcetypeassert // as options.dryRun is set
	if err != nil {
		return false, err
	}
	settings := options.routing
	var central string
	if settings.HTTPRouteNamespace != "" {
		central = " HTTPROUTE_NAMESPACE=" + settings.HTTPRouteNamespace
	}
	_, err = fmt.Printf("Dry run of %s at %s, with USE_ISTIO=%t USE_GATEWAY_API=%t AMBIENT_WAYPOINT=%s%s\n\n%s",
		program.Name, mgr.GetConfig().Host, settings.UseIstio, settings.UseGatewayAPI, settings.Waypoint, central, result)
	return result.HasChanges(), cmp.Or(result.Err(), err)
}
