package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/overview"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/trace"
)

func (p *plugin) overviewCommand() *cobra.Command {
	var everywhere bool
	var options trace.Options
	command := &cobra.Command{
		Use:   "overview",
		Short: "Check the controllers, the gateway, the login and every route, and show how far a move to ambient mode has come",
		Args: func(command *cobra.Command, args []string) error {
			return cmp.Or(cobra.NoArgs(command, args), checkMeshFlags(options))
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: p.reporting(func(ctx context.Context, cluster *read.Cluster, _ []string) (report, error) {
			if everywhere {
				return overview.Run(ctx, cluster, "", options)
			}
			return overview.Run(ctx, cluster, *p.kubectl.Namespace, options)
		}),
	}
	command.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "Look at every namespace, which is the default without --namespace")
	command.Flags().StringSliceVar(&options.Hosts, "host", nil, "Host at which users open the dashboard, if no route names it")
	addMeshFlags(command, &options)
	return command
}
