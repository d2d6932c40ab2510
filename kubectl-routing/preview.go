package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/takeover"
)

func (p *plugin) previewCommand() *cobra.Command {
	var details bool
	command := &cobra.Command{
		Use:     "preview DIR",
		Short:   "Say what the controllers would do to users' objects with the settings of the kustomization in DIR",
		Example: "  kubectl routing preview site",
		Args:    cobra.ExactArgs(1),
		PreRunE: refuseConnectionFlags,
		RunE: p.reporting(func(ctx context.Context, _ *read.Cluster, args []string) (report, error) {
			dir, err := os.MkdirTemp("", "kubectl-routing-")
			if err != nil {
				return nil, err
			}
			defer func() { _ = os.RemoveAll(dir) }()
			// The first file that names a context decides it, so no credentials have to be copied.
			choice := filepath.Join(dir, "context")
			if err := clientcmd.WriteToFile(clientcmdapi.Config{CurrentContext: *p.kubectl.Context}, choice); err != nil {
				return nil, err
			}
			files := append([]string{choice}, p.kubectl.ToRawKubeConfigLoader().ConfigAccess().GetLoadingPrecedence()...)
			return takeover.RunPreview(ctx, args[0], strings.Join(files, string(filepath.ListSeparator)), details)
		}),
	}
	command.Flags().BoolVar(&details, "details", false, "Also list each change to each object")
	return command
}

// refuseConnectionFlags keeps the controllers from reading another cluster, or as another user, than was asked for.
func refuseConnectionFlags(command *cobra.Command, _ []string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"details", "kubeconfig", "context", "cache-dir", "output", "v"}, flag.Name) {
			err = errors.Join(err, fmt.Errorf("--%s cannot be passed to the controllers: use --kubeconfig or --context", flag.Name))
		}
	})
	return err
}
