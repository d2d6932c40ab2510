package expose

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/envflag"
)

const (
	namespaceField = "{namespace}"
	nameField      = "{name}"
)

// Options say on which host an owner answers, and where its URL leads while it is stopped.
type Options struct {
	profileHost, stoppedPage string
	forceHostChange          bool
}

// BindFlags defines the settings that every kind has.
func (o *Options) BindFlags(flags *flag.FlagSet) error {
	return errors.Join(
		envflag.Var(flags, &o.profileHost, parseProfileHost, "profile-host",
			"A host for each profile, as in {namespace}.nb.example.com; the shared hosts if unset.", "PROFILE_HOST"),
		envflag.Var(flags, &o.forceHostChange, envflag.Bool, "force-host-change",
			"Move running servers to their new host at once. Their open tabs can then no longer save.", "FORCE_HOST_CHANGE"),
	)
}

// BindStoppedPage defines the setting of a kind that can be stopped.
func (o *Options) BindStoppedPage(flags *flag.FlagSet) error {
	return envflag.Var(flags, &o.stoppedPage, parseStoppedPage, "stopped-page",
		"Path on the dashboard's host to which a stopped server's URL sends a browser, with {namespace} and {name}; none if unset.", "STOPPED_PAGE")
}

func parseProfileHost(text string) (string, error) {
	text = strings.TrimSuffix(strings.ToLower(text), ".")
	domain, found := strings.CutPrefix(text, namespaceField+".")
	longest := routing.Rule{Prefix: "/any", RedirectHost: strings.Repeat("n", validation.DNS1123LabelMaxLength) + "." + domain}
	if !found || longest.Check(routing.Settings{}) != nil {
		return "", errors.New(`it takes "{namespace}." and then a DNS name of at most 189 characters, without a port`)
	}
	return text, nil
}

func parseStoppedPage(text string) (string, error) {
	longest := strings.Repeat("n", validation.DNS1123LabelMaxLength)
	if err := (routing.Rule{Prefix: "/any", RedirectPath: fillIn(text, longest, longest)}).Check(routing.Settings{}); err != nil {
		return "", errors.New("it takes a path without a query, such as /jupyter/notebook/details/{namespace}/{name}")
	}
	return text, nil
}

func fillIn(template, namespace, name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(template, namespaceField, namespace), nameField, name)
}

// hostOf is empty for the shared hosts.
func (o Options) hostOf(namespace string) string { return fillIn(o.profileHost, namespace, "") }

func (o Options) validate(settings routing.Settings) error {
	if o.profileHost == "" {
		return nil
	}
	shared := namedSharedHosts(settings)
	if len(shared) == 0 {
		return errors.New("PROFILE_HOST (--profile-host) needs the dashboard's host in ROUTE_HOSTS or ROUTE_SHARED_HOSTS")
	}
	for _, host := range shared {
		if strings.HasSuffix(host, o.hostOf("")) {
			return fmt.Errorf("PROFILE_HOST (--profile-host) is %q: it takes a domain without the shared host %s in it", o.profileHost, host)
		}
	}
	return nil
}

// namedSharedHosts leaves out wildcards. The first is the dashboard's.
func namedSharedHosts(settings routing.Settings) (hosts []string) {
	for _, host := range slices.Concat(settings.Hosts, settings.SharedHosts) {
		if !strings.Contains(host, "*") {
			hosts = append(hosts, strings.ToLower(host))
		}
	}
	return hosts
}
