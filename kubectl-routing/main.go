// Command kubectl-routing is a kubectl plugin that explains routes, and prepares a takeover from
// Kubeflow's controllers. It only reads the cluster.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
)

// The exit codes.
const (
	exitHealthy = iota
	exitFaulty
	exitError
	exitIncomplete
)

// A release sets these with -ldflags.
var version, commit string

// report is what each command finds.
type report interface {
	Print(out io.Writer)
	Verdict() (faulty, complete bool)
}

// plugin is what the commands share.
type plugin struct {
	kubectl *genericclioptions.ConfigFlags
	output  string
	code    int
}

func main() {
	// Every error is returned, and these loggers would repeat it.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	p := &plugin{kubectl: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:         "kubectl-routing",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl routing"},
		Long: `Explains the routes of Kubeflow's servers, and prepares a takeover. It only reads the cluster.

Exit codes: 0 no fault, 1 a fault, 2 an error, 3 no fault among what could be read or known.`,
		Version:           versionText(),
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	p.kubectl.AddFlags(root.PersistentFlags())
	root.PersistentFlags().StringVarP(&p.output, "output", "o", "", "Output format: json, or text if unset")
	root.AddCommand(p.traceCommand(), p.overviewCommand(), p.takeoverCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetErrPrefix("error:")
	if root.Execute() != nil {
		return exitError
	}
	return p.code
}

// reporting connects, prints what a command finds, and sets the exit code.
func (p *plugin) reporting(find func(ctx context.Context, cluster *read.Cluster, args []string) (report, error)) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		asJSON := strings.EqualFold(p.output, "json")
		if p.output != "" && !asJSON {
			return fmt.Errorf("--output is %q: it takes json", p.output)
		}
		cluster, err := read.Connect(p.kubectl)
		if err != nil && *p.kubectl.AuthInfoName != "" && command.Flag("for-user") != nil {
			return fmt.Errorf("%w; --user picks credentials from the kubeconfig, and --for-user a Kubeflow user", err)
		} else if err != nil {
			return err
		}
		found, err := find(command.Context(), cluster, args)
		if err := cmp.Or(err, cluster.Failure()); err != nil {
			return err
		}
		if faulty, complete := found.Verdict(); faulty {
			p.code = exitFaulty
		} else if !complete {
			p.code = exitIncomplete
		}
		if !asJSON {
			found.Print(command.OutOrStdout())
			return nil
		}
		encoder := json.NewEncoder(command.OutOrStdout())
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(found)
	}
}

func versionText() string {
	revision := commit
	if info, found := debug.ReadBuildInfo(); found {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = cmp.Or(commit, setting.Value)
			}
		}
	}
	return cmp.Or(version, "dev") + ", commit " + cmp.Or(revision, "unknown")
}
