// Command kubectl-routing is a kubectl plugin that explains routes, and prepares a takeover from
// Kubeflow's controllers. It only reads the cluster.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/read"
	"github.com/kubeflowrouting/kubeflow-routing/kubectl-routing/internal/trace"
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

// plugin is what the commands share.
type plugin struct {
	kubectl   *genericclioptions.ConfigFlags
	output    string
	verbosity int
	code      int
}

func main() {
	// Every error is returned, and these loggers would repeat it.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	args := os.Args[1:]
	// kubectl completes a plugin's arguments by running a program of this name, which can be a link to this one.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	os.Exit(run(args, os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	p := &plugin{kubectl: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:         "kubectl-routing",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl routing"},
		Long: `Explains the routes of Kubeflow's servers, checks a site's health, and prepares a takeover. It only reads the cluster.

Exit codes: 0 no fault, 1 a fault, 2 an error, 3 something could not be read or evaluated.`,
		Version:           versionText(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	flags := root.PersistentFlags()
	p.kubectl.AddFlags(flags)
	flags.StringVarP(&p.output, "output", "o", "", "Output format: json or yaml, or text if unset")
	flags.IntVarP(&p.verbosity, "v", "v", 0, "Log level, as for kubectl: 6 shows each request to the API server")
	root.AddCommand(p.traceCommand(), p.overviewCommand(), p.takeoverCommand(), p.previewCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := p.completeFlags(root)
	if err == nil {
		err = root.Execute()
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, "error:", withoutQueries(err.Error(), args))
		return exitError
	}
	return p.code
}

// withoutQueries is for the errors of cobra and client-go, which quote an argument that may be a URL with a token.
func withoutQueries(message string, args []string) string {
	for _, arg := range args {
		if query := strings.TrimSpace(arg[len(trace.WithoutQuery(arg)):]); len(query) > 1 {
			quoted := strconv.Quote(query)
			message = strings.NewReplacer(query, "", quoted[1:len(quoted)-1], "").Replace(message)
		}
	}
	return message
}

// reporting connects, prints what a command finds, and sets the exit code.
func (p *plugin) reporting(find func(ctx context.Context, cluster *read.Cluster, args []string) (report, error)) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		format := strings.ToLower(strings.TrimSpace(p.output))
		if format != "" && !slices.Contains(formats, format) {
			return fmt.Errorf("--output is %q: it takes json or yaml", p.output)
		}
		if p.verbosity > 0 {
			klog.SetLoggerWithOptions(textlogger.NewLogger(textlogger.NewConfig(textlogger.Verbosity(p.verbosity), textlogger.Output(command.ErrOrStderr()))), klog.ContextualLogger(true))
			var level klog.Level
			if err := level.Set(strconv.Itoa(p.verbosity)); err != nil {
				return fmt.Errorf("-v: %w", err)
			}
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
		_, p.code = verdictOf(found)
		return write(command.OutOrStdout(), found, format)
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
