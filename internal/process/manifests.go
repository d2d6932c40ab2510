package process

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeflowrouting/kubeflow-routing/internal/manifest"
	"github.com/kubeflowrouting/kubeflow-routing/internal/podenv"
)

const settingsFromFlag = "settings-from"

// applySettingsFrom gives this process the variables of its Deployment in the file that --settings-from
// names, and returns that Deployment's arguments followed by args. It runs before the flags are
// defined, since they read the environment then. The notes say how the preview differs from the pod.
func applySettingsFrom(args []string, controller string) (_, notes []string, _ error) {
	path := settingsFromPath(args)
	if path == "" {
		return args, nil, nil
	}
	container, pod, err := readSettings(path, controller)
	if err != nil {
		return nil, nil, fmt.Errorf("--%s %s: %w", settingsFromFlag, path, err)
	}
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(variable, "=")
		if _, inPod := pod.Variables[name]; !inPod && value != "" && podenv.IsSetting(name) {
			notes = append(notes, name+" comes from your shell, and the pod would not have it")
		}
	}
	// Only the webhooks read a file, and a dry run serves none.
	withoutFile := func(setting, value string) string {
		if !strings.HasSuffix(strings.ToLower(setting), "path") || !podenv.IsMounted(container, value) {
			return value
		}
		notes = append(notes, fmt.Sprintf("%s names %s, a file in the pod, which was not checked", setting, value))
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(pod.Variables)) {
		if podenv.IsForRuntime(name) {
			continue // the pod's proxy or API server is not this machine's
		}
		if !podenv.IsSetting(name) {
			notes = append(notes, name+" is set, and no controller reads it")
		}
		if err := os.Setenv(name, withoutFile(name, pod.Variables[name])); err != nil {
			return nil, nil, fmt.Errorf("--%s %s: set %q: %w", settingsFromFlag, path, name, err)
		}
	}
	for i, arg := range pod.Args {
		if flag, value, joined := strings.Cut(arg, "="); joined {
			pod.Args[i] = flag + "=" + withoutFile(flag, value)
		} else if i > 0 {
			pod.Args[i] = withoutFile(pod.Args[i-1], arg)
		}
	}
	return slices.Concat(pod.Args, args), notes, nil
}

func settingsFromPath(args []string) (path string) {
	for i, arg := range args {
		name, value, hasValue := strings.Cut(arg, "=")
		if name != "-"+settingsFromFlag && name != "--"+settingsFromFlag {
			continue
		}
		if path = value; !hasValue && i+1 < len(args) {
			path = args[i+1]
		}
	}
	return path
}

// readSettings returns the controller's container, and what a kubelet would start it with.
func readSettings(path, controller string) (_ *corev1.Container, pod podenv.Settings, _ error) {
	all, err := readManifests(path)
	if err != nil {
		return nil, pod, fmt.Errorf("read the manifests: %w", err)
	}
	// Each controller's Deployment has a name that starts with the controller's.
	ours := slices.DeleteFunc(all.deployments, func(d appsv1.Deployment) bool { return !strings.HasPrefix(d.Name, controller) })
	if len(ours) != 1 {
		return nil, pod, fmt.Errorf("found %d Deployments named %s*, and need one: give the output of kubectl kustomize", len(ours), controller)
	}
	containers := ours[0].Spec.Template.Spec.Containers
	at := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "manager" })
	if at < 0 {
		return nil, pod, fmt.Errorf("the Deployment %s has no container named manager", ours[0].Name)
	}
	pod, err = podenv.Resolve(&containers[at], all.configMapsIn(ours[0].Namespace), os.LookupEnv)
	for _, name := range pod.Secrets {
		err = errors.Join(err, fmt.Errorf("envFrom names the Secret %q, whose variables cannot be known", name))
	}
	for _, name := range slices.DeleteFunc(pod.Unknown, podenv.IsForRuntime) {
		err = errors.Join(err, fmt.Errorf("%s does not come from a ConfigMap: set it in your shell", name))
	}
	return &containers[at], pod, err
}

// manifests are the objects of a file that decide a controller's settings.
type manifests struct {
	deployments []appsv1.Deployment
	configMaps  map[types.NamespacedName]map[string]string
}

func readManifests(path string) (*manifests, error) {
	var text []byte
	var err error
	if path == "-" {
		text, err = io.ReadAll(os.Stdin)
	} else {
		text, err = os.ReadFile(path) //nolint:gosec // the operator names the file
	}
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Documents(text)
	if err != nil {
		return nil, err
	}
	all := &manifests{configMaps: map[types.NamespacedName]map[string]string{}}
	return all, all.add(objects)
}

func (m *manifests) add(objects []json.RawMessage) error {
	for _, object := range objects {
		var head struct {
			metav1.PartialObjectMetadata
			Items []json.RawMessage `json:"items"`
		}
		err := json.Unmarshal(object, &head)
		switch head.Kind {
		case "List":
			err = m.add(head.Items)
		case "Deployment":
			var deployment appsv1.Deployment
			err = manifest.Decode(object, &deployment)
			m.deployments = append(m.deployments, deployment)
		case "ConfigMap":
			var configMap corev1.ConfigMap
			err = manifest.Decode(object, &configMap)
			m.configMaps[types.NamespacedName{Namespace: configMap.Namespace, Name: configMap.Name}] = configMap.Data
		}
		if err != nil {
			return fmt.Errorf("%s: %w", strings.TrimSpace(head.Kind+" "+head.Name), err)
		}
	}
	return nil
}

// configMapsIn requires even an optional ConfigMap. It may exist in the cluster, so leaving it out would be a guess.
func (m *manifests) configMapsIn(namespace string) podenv.ConfigMaps {
	return func(name string, _ bool) (map[string]string, error) {
		data, found := m.configMaps[types.NamespacedName{Namespace: namespace, Name: name}]
		if !found {
			return nil, fmt.Errorf("the ConfigMap %s/%s is not among the manifests", namespace, name)
		}
		return data, nil
	}
}
