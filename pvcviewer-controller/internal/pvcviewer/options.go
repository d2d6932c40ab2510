package pvcviewer

import (
	"errors"
	"flag"
	"fmt"

	"github.com/kubeflowrouting/kubeflow-routing/internal/expose"
	"github.com/kubeflowrouting/kubeflow-routing/internal/lists"
	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

// Options are the controller's own settings.
type Options struct {
	// basePrefixes have no final slash, except "/" itself.
	basePrefixes []string
	podSpecPath  string
	exposure     expose.Options
}

// DefaultOptions allows the prefixes of Kubeflow's web app and of its sample.
func DefaultOptions() *Options { return &Options{basePrefixes: []string{"/pvcviewers", "/pvcviewer"}} }

// BindFlags reads the environment and defines the flags.
func (o *Options) BindFlags(flags *flag.FlagSet) error {
	return errors.Join(
		envflag.Var(flags, &o.basePrefixes, parseBasePrefixes, "allowed-base-prefixes",
			"Values that spec.networking.basePrefix may have, comma-separated.", "ALLOWED_BASE_PREFIXES"),
		envflag.Var(flags, &o.podSpecPath, checkPodSpecFile, "default-pod-spec-path",
			"YAML or JSON file with the pod spec of a PVCViewer that has none; File Browser if unset.", "DEFAULT_POD_SPEC_PATH"),
		o.exposure.BindFlags(flags),
	)
}

func parseBasePrefixes(text string) ([]string, error) {
	prefixes, err := lists.Split(text)
	if err != nil || len(prefixes) == 0 {
		return nil, errors.New("it takes at least one path, such as /pvcviewers")
	}
	for i, prefix := range prefixes {
		prefixes[i] = canonicalPrefix(prefix)
		if cause := ruleProblem(routing.Rule{Prefix: urlpath.PVCViewer(prefixes[i], "namespace", "name")}); cause != "" {
			return nil, fmt.Errorf("it takes paths, and %q %s", prefix, cause)
		}
	}
	return prefixes, nil
}

func checkPodSpecFile(path string) (string, error) {
	_, err := readPodSpec(path)
	return path, err
}
