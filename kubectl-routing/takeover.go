package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/takeover"
)

func (p *plugin) takeoverCommand() *cobra.Command {
	var options takeover.Options
	command := &cobra.Command{
		Use:   "takeover DIR",
		Short: "Write DIR/kustomization.yaml from the live controllers, and list what is in the way of applying it",
		Example: `  kubectl routing takeover site --source kubeflow-routing --image-registry registry.example/kubeflow --image-tag v0.1.0

  # Check a site again, as it is
  kubectl routing takeover site`,
		Args: cobra.ExactArgs(1),
		RunE: p.reporting(func(ctx context.Context, cluster *read.Cluster, args []string) (report, error) {
			options.Dir = args[0]
			return takeover.Run(ctx, cluster, options)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&options.Source, "source", ".", "Checkout of kubeflow-routing that the site refers to, or its git URL with ?ref=TAG")
	flags.StringVar(&options.Mode, "mode", "", "Overlay to use; if unset, sidecar or standalone, with the back ends that run today")
	flags.StringVar(&options.Registry, "image-registry", "", "REGISTRY that make push published the images to")
	flags.StringVar(&options.Tag, "image-tag", "", "VERSION that make push gave the images")
	flags.BoolVar(&options.Overwrite, "overwrite", false, "Replace DIR/kustomization.yaml if it exists")
	flags.BoolVar(&options.AcceptLosses, "accept-losses", false, "Only note what the site does not carry over")
	return command
}
