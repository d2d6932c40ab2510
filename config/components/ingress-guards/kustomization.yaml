# What every mode for Istio adds at the ingress. Each controller gets its own copy, so that it can be installed alone.
# Its Deployment lists its URL prefixes, comma-separated, in the annotation routing.kubeflow.org/url-prefixes.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - login-cookie.yaml
  - admission.yaml
replacements:
  - source: {kind: Deployment, fieldPath: "metadata.annotations.[routing.kubeflow.org/url-prefixes]"}
    targets:
      - select: {kind: EnvoyFilter}
        fieldPaths: [spec.configPatches.0.patch.value.typed_config.default_source_code.inline_string]
        options: {delimiter: "|", index: 1}
  - source: {kind: Deployment, fieldPath: metadata.labels.app}
    targets:
      - select: {kind: EnvoyFilter}
        fieldPaths: [metadata.name, spec.configPatches.0.patch.value.name]
        options: {delimiter: "-", index: 0}
      - select: {kind: ValidatingAdmissionPolicy}
        fieldPaths: [metadata.name]
        options: {delimiter: "-", index: 0}
      - select: {kind: ValidatingAdmissionPolicyBinding}
        fieldPaths: [metadata.name, spec.policyName]
        options: {delimiter: "-", index: 0}
