package takeover

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/podenv"
	"github.com/kubeflowrouting/kubeflow-routing/internal/upstream"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

const useIstio, useGatewayAPI = "USE_ISTIO", "USE_GATEWAY_API"

// Kubeflow's flags that have no variable fall into these groups. Our manifests decide the last.
var (
	flagsToKeep      = []string{"qps", "burst", "enable-http2", "leader-election-namespace"}
	flagsOfManifests = []string{"leader-elect", "enable-leader-election", "metrics-addr", "metrics-bind-address", "metrics-secure", "probe-addr", "health-probe-bind-address"}
)

// flagsOfManifests have these values in Kubeflow's manifests or ours.
var usualValues = []string{"true", "0", ":8080", "127.0.0.1:8080", ":8081"}

// settings are what a container is started with. A flag that has a variable is among the variables.
type settings struct {
	podenv.Settings
	// flags go into the site, and replaced ones give way to those of our manifests. Our controllers may lack the unknown ones.
	flags, replacedFlags, unknownFlags []string
}

func settingsOf(container *corev1.Container, configMaps podenv.ConfigMaps) (settings, error) {
	resolved, err := podenv.Resolve(container, configMaps, nil)
	s := settings{Settings: resolved}
	for _, f := range flagsIn(s.Args) {
		variable := strings.ToUpper(strings.ReplaceAll(f.name, "-", "_"))
		switch {
		case podenv.IsSetting(variable) && !strings.Contains(f.value, "$("):
			s.Variables[variable] = f.value
		case slices.Contains(flagsToKeep, f.name) || strings.HasPrefix(f.name, "zap-"):
			s.flags = append(s.flags, f.String())
		case !slices.Contains(flagsOfManifests, f.name):
			s.unknownFlags = append(s.unknownFlags, f.String())
		case !slices.Contains(usualValues, f.value):
			s.replacedFlags = append(s.replacedFlags, f.String())
		}
	}
	return s, err
}

// commandFlag has no name for a word that belongs to no flag, such as a shell's script.
type commandFlag struct{ name, value string }

func (f commandFlag) String() string {
	if f.name == "" {
		return f.value
	}
	return "--" + f.name + "=" + f.value
}

func flagsIn(args []string) (flags []commandFlag) {
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case !strings.HasPrefix(args[i], "-"):
			name, value = "", args[i]
		case joined:
		case i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			i++
			value = args[i]
		default:
			value = "true"
		}
		flags = append(flags, commandFlag{name, value})
	}
	return flags
}

// pinBackends keeps the back ends that run today, since every mode sets both variables.
func (s *settings) pinBackends(c controller) {
	httpRoutesOnly := upstream.HTTPRoutesOnly(func(name string) string { return s.Variables[name] })
	if httpRoutes := cmp.Or(s.Variables[useGatewayAPI], s.Variables["EXPERIMENTAL_"+useGatewayAPI]); httpRoutes != "" {
		s.Variables[useGatewayAPI] = httpRoutes
	}
	if s.Variables[useIstio] == "" && (httpRoutesOnly || c.istioIsOptIn) {
		s.Variables[useIstio] = "false"
	}
}

// sameSetting allows for the spellings of true and false.
func sameSetting(a, b string) bool {
	first, errA := envflag.Bool(strings.TrimSpace(a))
	second, errB := envflag.Bool(strings.TrimSpace(b))
	return a == b || errA == nil && errB == nil && first == second
}
