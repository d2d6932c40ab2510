// Command fitcrd rewrites generated CRDs so that their pod specs admit what Kubeflow's CRDs admit.
//
// Kubeflow's were generated from older Kubernetes types. Today's would refuse stored objects, such as
// one that repeats an environment variable, and would add defaults that read as an edit to the pod.
package main

import (
	"fmt"
	"os"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

var unkeyedLists = []string{
	"containers", "initContainers", "ephemeralContainers", "env", "volumes", "volumeMounts", "volumeDevices", "hostAliases", "imagePullSecrets",
}

// Kubernetes 1.31 removed this field.
var claimSource = apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{
	"resourceClaimName": {Type: "string"}, "resourceClaimTemplateName": {Type: "string"},
}}

func main() {
	for _, path := range os.Args[1:] {
		if err := fitFile(path); err != nil {
			fmt.Fprintf(os.Stderr, "fitcrd: %s: %v\n", path, err)
			os.Exit(1)
		}
	}
}

func fitFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.UnmarshalStrict(text, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		walk("", version.Schema.OpenAPIV3Schema, func(_ string, schema *apiextensionsv1.JSONSchemaProps) {
			if containers, isPodSpec := schema.Properties["containers"]; isPodSpec && slices.Contains(schema.Required, "containers") {
				if crd.Spec.Names.Kind == "Notebook" {
					containers.MinItems = new(int64(1))
					containers.Items.Schema.Required = []string{"name", "image"}
					schema.Properties["containers"] = containers
				}
				if crd.Spec.Names.Kind == "PVCViewer" {
					schema.Properties["resourceClaims"].Items.Schema.Properties["source"] = claimSource
				}
				walk("", schema, loosen)
			}
		})
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&crd)
	if err != nil {
		return err
	}
	delete(fields, "status")
	if text, err = yaml.Marshal(fields); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

func loosen(name string, schema *apiextensionsv1.JSONSchemaProps) {
	if name != "protocol" && name != "service" { // the two that Kubeflow's CRDs have
		schema.Default = nil
	}
	if slices.Contains(unkeyedLists, name) {
		schema.XListType, schema.XListMapKeys = nil, nil
	}
	if name == "hostAliases" {
		schema.Items.Schema.Required = nil
	}
}

func walk(name string, schema *apiextensionsv1.JSONSchemaProps, visit func(string, *apiextensionsv1.JSONSchemaProps)) {
	visit(name, schema)
	if schema.Items != nil {
		walk("", schema.Items.Schema, visit)
	}
	for name, property := range schema.Properties {
		walk(name, &property, visit)
		schema.Properties[name] = property
	}
}
