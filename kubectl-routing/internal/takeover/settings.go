package takeover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/upstream"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

const useIstio, useGatewayAPI = "USE_ISTIO", "USE_GATEWAY_API"

// Kubeflow's flags fall into these groups. Our manifests decide the last.
var (
	flagsWithVariables = []string{"use-istio", "istio-gateway", "istio-hosts", "cluster-domain", "max-concurrent-reconciles"}
	flagsToKeep        = []string{"qps", "burst", "enable-http2", "leader-election-namespace"}
	flagsOfManifests   = []string{"leader-elect", "enable-leader-election", "metrics-addr", "metrics-bind-address", "metrics-secure", "probe-addr", "health-probe-bind-address"}
)

// settings are what a container is started with.
type settings struct {
	variables map[string]string
	flags     []string
	// skipped describes what could not be carried over.
	skipped []string
}

type configMaps func(name string, optional bool) (map[string]string, error)

// settingsOf resolves the variables as a kubelet would. It reads no Secret.
func settingsOf(container *corev1.Container, configMap configMaps) (settings, error) {
	s := settings{variables: map[string]string{}}
	for _, source := range container.EnvFrom {
		if source.ConfigMapRef == nil {
			s.skipped = append(s.skipped, "the variables from Secret "+source.SecretRef.Name)
			continue
		}
		data, err := configMap(source.ConfigMapRef.Name, ptr.Deref(source.ConfigMapRef.Optional, false))
		if err != nil {
			return s, err
		}
		for key, value := range data {
			s.variables[source.Prefix+key] = value
		}
	}
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			s.variables[variable.Name] = s.expand(variable.Value)
		case from.ConfigMapKeyRef != nil:
			data, err := configMap(from.ConfigMapKeyRef.Name, ptr.Deref(from.ConfigMapKeyRef.Optional, false))
			if err != nil {
				return s, err
			}
			if value, found := data[from.ConfigMapKeyRef.Key]; found {
				s.variables[variable.Name] = value
			}
		case from.SecretKeyRef != nil:
			delete(s.variables, variable.Name)
			s.skipped = append(s.skipped, "the variable "+variable.Name+" from Secret "+from.SecretKeyRef.Name)
		}
	}
	s.readFlags(slices.Concat(container.Command, container.Args))
	return s, nil
}

func (s *settings) readFlags(args []string) {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(s.expand(arg), "-"), "=")
		if !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			value = s.expand(args[i+1])
		} else if !joined {
			value = "true"
		}
		switch {
		case slices.Contains(flagsWithVariables, name):
			s.variables[strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = value
		case slices.Contains(flagsToKeep, name) || strings.HasPrefix(name, "zap-"):
			s.flags = append(s.flags, "--"+name+"="+value)
		case !slices.Contains(flagsOfManifests, name):
			s.skipped = append(s.skipped, fmt.Sprintf("the flag --%s=%s", name, value))
		}
	}
}

func (s *settings) expand(text string) string {
	pairs := []string{"$$", "$"}
	for name, value := range s.variables {
		pairs = append(pairs, "$("+name+")", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// pinBackends keeps the back ends that run today, since every mode sets both variables.
func (s *settings) pinBackends(c controller) {
	httpRoutesOnly := upstream.HTTPRoutesOnly(func(name string) string { return s.variables[name] })
	if httpRoutes := cmp.Or(s.variables[useGatewayAPI], s.variables["EXPERIMENTAL_"+useGatewayAPI]); httpRoutes != "" {
		s.variables[useGatewayAPI] = httpRoutes
	}
	if s.variables[useIstio] == "" && (httpRoutesOnly || c.istioIsOptIn) {
		s.variables[useIstio] = "false"
	}
}

// sameSetting allows for the spellings of true and false.
func sameSetting(a, b string) bool {
	first, errA := envflag.Bool(strings.TrimSpace(a))
	second, errB := envflag.Bool(strings.TrimSpace(b))
	return a == b || errA == nil && errB == nil && first == second
}
