package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/overview"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
)

func (p *plugin) overviewCommand() *cobra.Command {
	var everywhere bool
	command := &cobra.Command{
		Use:   "overview",
		Short: "Count the cluster's routes by kind, back end and state, and show how far a move to ambient mode has come",
		Args:  cobra.NoArgs,
		RunE: p.reporting(func(ctx context.Context, cluster *read.Cluster, _ []string) (report, error) {
			if everywhere {
				return overview.Run(ctx, cluster, ""), nil
			}
			return overview.Run(ctx, cluster, *p.kubectl.Namespace), nil
		}),
	}
	command.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "Look at every namespace, which is the default without --namespace")
	return command
}
