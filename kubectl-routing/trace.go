package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/trace"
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
			if options.Method != "" && !httpguts.ValidHeaderFieldName(options.Method) {
				return fmt.Errorf("--method is %q: it takes an HTTP method, as in POST", options.Method)
			}
			if err := checkMeshFlags(options); err != nil {
				return err
			}
			target, err = trace.ParseTarget(args)
			return err
		},
		ValidArgsFunction: p.completeObject,
		RunE: p.reporting(func(ctx context.Context, cluster *read.Cluster, _ []string) (_ report, err error) {
			if options.Namespace, _, err = p.kubectl.ToRawKubeConfigLoader().Namespace(); err != nil {
				return nil, err
			}
			return trace.Run(ctx, cluster, target, options)
		}),
	}
	flags := command.Flags()
	// kubectl's own --user picks credentials from the kubeconfig.
	flags.StringVar(&options.User, "for-user", "", "Kubeflow user who makes the request, as in alice@example.com")
	flags.StringVar(&options.Method, "method", "", "HTTP method of the request; GET if unset")
	addMeshFlags(command, &options)
	return command
}

func addMeshFlags(command *cobra.Command, options *trace.Options) {
	flags := command.Flags()
	flags.StringVar(&options.UserHeader, "user-header", "kubeflow-userid", "Header in which the login puts the user")
	flags.StringSliceVar(&options.CookieDomains, "cookie-domain", nil, "Domain of the login cookie; as in oauth2-proxy's pod if unset")
	flags.StringVar(&options.TrustDomain, "istio-trust-domain", "", "Trust domain of the mesh; as in its configuration if unset")
	flags.StringVar(&options.RootNamespace, "istio-root-namespace", "", "Namespace of Istio's mesh-wide policies; as in its configuration if unset")
}

func checkMeshFlags(options trace.Options) error {
	if !httpguts.ValidHeaderFieldName(options.UserHeader) {
		return fmt.Errorf("--user-header is %q: it takes the name of a header, as in kubeflow-userid", options.UserHeader)
	}
	return cmp.Or(tidyHosts("--host", options.Hosts), tidyHosts("--cookie-domain", options.CookieDomains))
}

func tidyHosts(flag string, hosts []string) error {
	for i, host := range hosts {
		hosts[i] = strings.Trim(strings.ToLower(strings.TrimSpace(host)), ".")
		if len(validation.IsDNS1123Subdomain(hosts[i])) > 0 {
			return fmt.Errorf("%s is %q: it takes a DNS name without scheme or port, as in kubeflow.example", flag, host)
		}
	}
	return nil
}
