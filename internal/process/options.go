package process

import (
	"errors"
	"flag"
	"fmt"
	"strconv"

	"go.uber.org/zap/zapcore"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

const defaultBurst = 30

type options struct {
	routing routing.Settings
	log     zap.Options
	webhook webhook.Options
	// notes say how a dry run's settings differ from the pod's.
	notes []string

	metricsAddress, probeAddress, pprofAddress, leaseNamespace   string
	metricsSecure, http2, leaderElect, webhooks, version, dryRun bool
	defaultProbe                                                 bool
	workers, qps, burst                                          int
}

// Kubeflow's controllers have different names for some flags, and each of our controllers accepts all of them.
var aliases = map[string]string{
	"metrics-addr":           "metrics-bind-address",
	"probe-addr":             "health-probe-bind-address",
	"enable-leader-election": "leader-elect",
	"istio-hosts":            "route-hosts",
}

func readOptions(flags *flag.FlagSet, args []string, program Program) (*options, error) {
	args, notes, err := applySettingsFrom(args, program.Name)
	if err != nil {
		return nil, err
	}
	o := &options{
		routing: program.Routing, metricsAddress: ":8080", probeAddress: ":8081", workers: 10, defaultProbe: true,
		webhooks: program.SetupWebhooks != nil, webhook: webhook.Options{Port: webhook.DefaultPort}, notes: notes,
	}
	// Every controller routes to pods that tenants control, and that trust the mesh to keep strangers out.
	o.routing.RemoveAuthorization = true
	o.routing.RequireMeshAuthorization = true
	o.log.StacktraceLevel = zapcore.PanicLevel // an error's stack shows only the reconcile loop
	o.log.BindFlags(flags)
	settingsFrom := flags.String(settingsFromFlag, "",
		"With --dry-run, take the variables and arguments of this controller's Deployment in a `file` of manifests; - is standard input.")
	errs := []error{
		o.routing.BindFlags(flags),
		program.BindFlags(flags),
		envflag.Var(flags, &o.dryRun, envflag.Bool, "dry-run",
			"Write nothing, print what a real run would change, and exit with 0 for no change, 1 for changes or 2 for an error."),
		envflag.Var(flags, &o.version, envflag.Bool, "version", "Print the version and commit, and exit."),
		envflag.Var(flags, &o.metricsAddress, envflag.String, "metrics-bind-address", "Address of the metrics endpoint; 0 turns it off."),
		envflag.Var(flags, &o.metricsSecure, envflag.Bool, "metrics-secure",
			"Serve metrics over HTTPS, and only to a bearer token that may get the URL /metrics."),
		envflag.Var(flags, &o.pprofAddress, envflag.String, "pprof-bind-address", "Address of /debug/pprof, which has no authentication; off if unset."),
		envflag.Var(flags, &o.http2, envflag.Bool, "enable-http2", "Offer HTTP/2 for metrics and webhooks."),
		envflag.Var(flags, &o.probeAddress, envflag.String, "health-probe-bind-address", "Address of /healthz and /readyz; 0 turns them off."),
		envflag.Var(flags, &o.leaderElect, envflag.Bool, "leader-elect", "Act only while holding the lease."),
		envflag.Var(flags, &o.leaseNamespace, envflag.String, "leader-election-namespace", "Namespace of the lease; the pod's if unset."),
		envflag.Var(flags, &o.workers, envflag.Positive[int], "max-concurrent-reconciles", "Objects reconciled at once.", "MAX_CONCURRENT_RECONCILES"),
		envflag.Var(flags, &o.defaultProbe, envflag.Bool, "default-readiness-probe",
			"Give a server that has no readiness probe a TCP one, at its next start.", "DEFAULT_READINESS_PROBE"),
		envflag.Var(flags, &o.qps, count, "qps", "Most requests a second to the API server; 0 leaves the limit to the server."),
		envflag.Var(flags, &o.burst, count, "burst", "Requests allowed at once above --qps; 0 means 30."),
	}
	if o.webhooks {
		errs = append(errs,
			envflag.Var(flags, &o.webhooks, envflag.Bool, "enable-webhooks", "Serve the admission webhooks.", "ENABLE_WEBHOOKS"),
			envflag.Var(flags, &o.webhook.Host, envflag.String, "webhook-host", "Address that the webhooks listen on; all if unset."),
			envflag.Var(flags, &o.webhook.Port, envflag.Positive[int], "webhook-port", "Port of the webhooks."),
			envflag.Var(flags, &o.webhook.CertDir, envflag.String, "webhook-cert-dir",
				"Folder with tls.crt and tls.key; k8s-webhook-server/serving-certs in the temporary folder if unset."),
		)
	}
	for alias, name := range aliases {
		flags.Var(flags.Lookup(name).Value, alias, "Same as --"+name+".")
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if o.version {
		return o, nil
	}
	if flags.NArg() > 0 {
		errs = append(errs, fmt.Errorf("unexpected argument %q: a true or false flag takes its value after =", flags.Arg(0)))
	}
	if *settingsFrom != "" && !o.dryRun {
		errs = append(errs, fmt.Errorf("--%s needs --dry-run", settingsFromFlag))
	}
	errs = append(errs, followUpstream(flags, &o.routing))
	if o.dryRun && o.log.Level == nil {
		// Its error is printed anyway, and the log would bury that under each informer's cancellation.
		o.log.Level = zapcore.DPanicLevel
	}
	if o.burst == 0 {
		o.burst = defaultBurst
	}
	return o, errors.Join(append(errs, o.routing.Validate())...)
}

func count(text string) (int, error) {
	number, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, errors.New("it takes a whole number, or 0")
	}
	return int(number), nil
}

func settingsInForce(flags *flag.FlagSet) map[string]string {
	settings := map[string]string{}
	flags.VisitAll(func(f *flag.Flag) {
		if _, alias := aliases[f.Name]; !alias && f.Name != "version" && f.Value.String() != "" {
			settings[f.Name] = f.Value.String()
		}
	})
	return settings
}
