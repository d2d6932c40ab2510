package process

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const settingsFromFlag = "settings-from"

// applySettingsFrom gives this process the variables of its Deployment in the file that --settings-from
// names, and returns that Deployment's arguments followed by args. It runs before the flags are
// defined, since they read the environment then.
func applySettingsFrom(args []string, controller string) ([]string, error) {
	path := settingsFromPath(args)
	if path == "" {
		return args, nil
	}
	input := os.Stdin
	if path != "-" {
		var err error
		if input, err = os.Open(path); err != nil { //nolint:gosec // the operator names the file
			return nil, fmt.Errorf("--%s: %w", settingsFromFlag, err)
		}
		defer func() { _ = input.Close() }()
	}
	variables, podArgs, err := readSettings(input, controller)
	for name, value := range variables {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		return nil, fmt.Errorf("--%s %s: %w", settingsFromFlag, path, err)
	}
	return slices.Concat(podArgs, args), nil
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

// manifests are the objects of a file that decide a controller's settings.
type manifests struct {
	deployments []appsv1.Deployment
	configMaps  map[types.NamespacedName]map[string]string
}

// readSettings returns the variables and arguments that a kubelet would give the controller.
func readSettings(input io.Reader, controller string) (variables map[string]string, args []string, _ error) {
	all := manifests{configMaps: map[types.NamespacedName]map[string]string{}}
	for decoder := yaml.NewYAMLOrJSONDecoder(input, 4096); ; {
		var object json.RawMessage
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && len(object) > 0 {
			err = all.add(object)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("read the manifests: %w", err)
		}
	}
	// Each controller's Deployment has a name that starts with the controller's.
	ours := slices.DeleteFunc(all.deployments, func(d appsv1.Deployment) bool { return !strings.HasPrefix(d.Name, controller) })
	if len(ours) != 1 {
		return nil, nil, fmt.Errorf("found %d Deployments named %s*, and need one: give the output of kubectl kustomize", len(ours), controller)
	}
	for _, container := range ours[0].Spec.Template.Spec.Containers {
		if container.Name == "manager" {
			variables, err := all.environment(ours[0].Namespace, container)
			return variables, container.Args, err
		}
	}
	return nil, nil, fmt.Errorf("the Deployment %s has no container named manager", ours[0].Name)
}

func (m *manifests) add(object json.RawMessage) error {
	var head struct {
		metav1.TypeMeta
		Items []json.RawMessage `json:"items"`
	}
	err := json.Unmarshal(object, &head)
	switch head.Kind {
	case "List":
		for _, item := range head.Items {
			err = errors.Join(err, m.add(item))
		}
	case "Deployment":
		var deployment appsv1.Deployment
		err = json.Unmarshal(object, &deployment)
		m.deployments = append(m.deployments, deployment)
	case "ConfigMap":
		var configMap corev1.ConfigMap
		err = json.Unmarshal(object, &configMap)
		m.configMaps[types.NamespacedName{Namespace: configMap.Namespace, Name: configMap.Name}] = configMap.Data
	}
	return err
}

func (m *manifests) environment(namespace string, container corev1.Container) (map[string]string, error) {
	variables := map[string]string{}
	var errs []error
	// Even an optional ConfigMap may exist in the cluster, so leaving it out would be a guess.
	dataOf := func(name string) map[string]string {
		data, found := m.configMaps[types.NamespacedName{Namespace: namespace, Name: name}]
		if !found && len(errs) == 0 {
			errs = append(errs, fmt.Errorf("the ConfigMap %s/%s is not among the manifests", namespace, name))
		}
		return data
	}
	for i, source := range container.EnvFrom {
		if source.ConfigMapRef == nil {
			errs = append(errs, fmt.Errorf("envFrom[%d] is not a ConfigMap", i))
			continue
		}
		for key, value := range dataOf(source.ConfigMapRef.Name) {
			variables[source.Prefix+key] = value
		}
	}
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			variables[variable.Name] = variable.Value
		case from.ConfigMapKeyRef != nil:
			if value, found := dataOf(from.ConfigMapKeyRef.Name)[from.ConfigMapKeyRef.Key]; found {
				variables[variable.Name] = value
			}
		default:
			delete(variables, variable.Name)
			if _, set := os.LookupEnv(variable.Name); !set {
				errs = append(errs, fmt.Errorf("%s does not come from a ConfigMap: set it in your shell", variable.Name))
			}
		}
	}
	return variables, errors.Join(errs...)
}
