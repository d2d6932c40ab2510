package main

import (
	"errors"
	"flag"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/authorino"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

type settings struct {
	routing                                    routing.Settings
	authorino                                  authorino.Settings
	hostTemplate, metricsAddress, probeAddress string
}

func readSettings(flags *flag.FlagSet, args []string) (settings, error) {
	s := settings{routing: routing.DefaultSettings(), authorino: authorino.DefaultSettings()}
	flags.StringVar(&s.metricsAddress, "metrics-bind-address", ":8080", "Address of the metrics endpoint; 0 turns it off.")
	flags.StringVar(&s.probeAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz; 0 turns them off.")
	err := errors.Join(
		s.routing.BindFlags(flags), s.authorino.BindFlags(flags),
		envflag.Var(flags, &s.hostTemplate, envflag.String, "route-host-template", "Host of each route, with {name} and {namespace}.", "ROUTE_HOST_TEMPLATE"),
		flags.Parse(args),
	)
	if flags.NArg() > 0 {
		err = errors.Join(err, fmt.Errorf("unexpected argument %q: a true or false flag takes its value after =", flags.Arg(0)))
	}
	// Without either part, several Services would share a host.
	if sample := s.host("<namespace>", "<name>"); !strings.Contains(sample, "<name>") || !strings.Contains(sample, "<namespace>") ||
		len(validation.IsDNS1123Subdomain(s.host("a", "b"))) > 0 {
		err = errors.Join(err, fmt.Errorf("ROUTE_HOST_TEMPLATE (--route-host-template) is %q: "+
			"it takes a DNS name with {name} and {namespace}, such as {name}.{namespace}.models.example.com", s.hostTemplate))
	}
	return s, errors.Join(err, s.routing.Validate(), s.authorino.Validate())
}

func (s settings) host(namespace, name string) string {
	return strings.NewReplacer("{name}", name, "{namespace}", namespace).Replace(strings.ToLower(s.hostTemplate))
}
