# For a site that sets ALLOWED_BASE_PREFIXES: removes the login cookie under those prefixes, in place of the default ones.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replacements:
  - source: {kind: ConfigMap, name: pvcviewer-config, fieldPath: data.ALLOWED_BASE_PREFIXES}
    targets:
      - select: {kind: EnvoyFilter, name: pvcviewer-login-cookie}
        fieldPaths: [spec.configPatches.0.patch.value.typed_config.default_source_code.inline_string]
        options: {delimiter: "|", index: 1}
