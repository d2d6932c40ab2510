// Package oauth2proxy reads the login cookie's domains from a pod of oauth2-proxy. It has no client.
package oauth2proxy

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/podenv"
)

const variable = "OAUTH2_PROXY_COOKIE_DOMAINS"

var (
	comment = regexp.MustCompile(`#.*`)
	setting = regexp.MustCompile(`(?im)^\s*["']?cookie_domains["']?\s*=\s*(\[[^\]]*\]|.*)`)
	domain  = regexp.MustCompile(`[^\s,"'\[\]]+`)
)

// CookieDomains takes the flag, or else the variable, or else the file, as oauth2-proxy does.
func CookieDomains(pod *corev1.Pod, configMaps podenv.ConfigMaps) ([]string, error) {
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Name+" "+c.Image, "oauth2-proxy") })
	if i < 0 {
		return nil, fmt.Errorf("pod %s does not run oauth2-proxy", pod.Name)
	}
	container := &pod.Spec.Containers[i]
	settings, err := podenv.Resolve(container, configMaps, nil)
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	domains, file := flags.StringSlice("cookie-domain", nil, ""), flags.String("config", "", "")
	err = cmp.Or(err, flags.Parse(settings.Args))
	text := cmp.Or(strings.Join(*domains, ","), settings.Variables[variable])
	isScript := len(container.Command) > 0 && !strings.Contains(container.Command[0], "oauth2-proxy")
	isHidden := isScript || len(settings.Secrets) > 0 || slices.Contains(settings.Unknown, variable)
	switch {
	case err != nil:
	case strings.Contains(text, "$(") || len(*domains) == 0 && isHidden:
		err = fmt.Errorf("pod %s may take it from a Secret or a script", pod.Name)
	case text == "" && *file != "":
		text, err = readFile(pod, container, path.Clean(*file), configMaps)
		text = setting.ReplaceAllString(setting.FindString(comment.ReplaceAllString(text, "")), "$1")
	}
	if err != nil {
		return nil, err
	}
	return domain.FindAllString(strings.ToLower(text), -1), nil
}

func readFile(pod *corev1.Pod, container *corev1.Container, file string, configMaps podenv.ConfigMaps) (string, error) {
	for _, mount := range container.VolumeMounts {
		rest, isInside := strings.CutPrefix(file+"/", path.Clean(mount.MountPath)+"/")
		i := slices.IndexFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name && volume.ConfigMap != nil })
		if !isInside || i < 0 {
			continue
		}
		source, key := pod.Spec.Volumes[i].ConfigMap, path.Join(mount.SubPath, rest)
		if j := slices.IndexFunc(source.Items, func(item corev1.KeyToPath) bool { return item.Path == key }); j >= 0 {
			key = source.Items[j].Key
		}
		data, err := configMaps(source.Name, false)
		if text, found := data[key]; found || err != nil {
			return text, err
		}
	}
	return "", fmt.Errorf("%s in pod %s does not come from a ConfigMap", file, pod.Name)
}

// Covers reports whether a browser sends a cookie of the domain to the host.
func Covers(domain, host string) bool {
	return strings.HasSuffix("."+host, "."+strings.TrimPrefix(domain, "."))
}
