package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/trace"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func (p *plugin) traceCommand() *cobra.Command {
	var options trace.Options
	var target trace.Target
	command := &cobra.Command{
		Use:   "trace (KIND/NAME | URL)",
		Short: "Follow a request from the gateway to the pod, and name the first broken link",
		Example: `  # Why 404, why 503, or why was it stopped?
  kubectl routing trace notebook/lab --namespace team

  # Why 403 for this user?
  kubectl routing trace https://kubeflow.example/notebook/team/lab/ --for-user alice@example.com`,
		Args: func(command *cobra.Command, args []string) (err error) {
			if err := cobra.RangeArgs(1, 2)(command, args); err != nil {
				return err
			}
			options.User, options.Method = strings.TrimSpace(options.User), strings.ToUpper(strings.TrimSpace(options.Method))
			switch {
			case !httpguts.ValidHeaderFieldName(options.UserHeader):
				return fmt.Errorf("--user-header is %q: it takes the name of a header, as in kubeflow-userid", options.UserHeader)
			case options.Method != "" && !httpguts.ValidHeaderFieldName(options.Method):
				return fmt.Errorf("--method is %q: it takes an HTTP method, as in POST", options.Method)
			case options.RootNamespace == "" || options.TrustDomain == "":
				return fmt.Errorf("--istio-root-namespace is %q and --istio-trust-domain is %q: neither may be empty", options.RootNamespace, options.TrustDomain)
			}
			target, err = trace.ParseTarget(args)
			return err
		},
		RunE: p.reporting(func(ctx context.Context, cluster *read.Cluster, _ []string) (_ report, err error) {
			if options.Namespace, _, err = p.kubectl.ToRawKubeConfigLoader().Namespace(); err != nil {
				return nil, err
			}
			return trace.Run(ctx, cluster, target, options)
		}),
	}
	flags, defaults := command.Flags(), routing.DefaultSettings()
	// kubectl's own --user picks credentials from the kubeconfig.
	flags.StringVar(&options.User, "for-user", "", "Kubeflow user who makes the request, as in alice@example.com")
	flags.StringVar(&options.UserHeader, "user-header", "kubeflow-userid", "Header in which the login puts the user")
	flags.StringVar(&options.Method, "method", "", "HTTP method of the request; GET if unset")
	flags.StringVar(&options.TrustDomain, "istio-trust-domain", defaults.TrustDomain, "Trust domain of the mesh")
	flags.StringVar(&options.RootNamespace, "istio-root-namespace", defaults.RootNamespace, "Namespace of Istio's mesh-wide policies")
	return command
}
