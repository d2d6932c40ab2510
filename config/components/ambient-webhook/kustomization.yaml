# In ambient mode no port can be left out of the mesh, and Kubeflow's mesh denies by default. This
# lets the API server reach the webhooks of a controller whose pod is enrolled.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policy.yaml
replacements:
  - source: {kind: Service, name: webhook-service, fieldPath: metadata.name}
    targets:
      - select: {kind: AuthorizationPolicy}
        fieldPaths: [metadata.name]
  - source: {kind: Service, name: webhook-service, fieldPath: metadata.namespace}
    targets:
      - select: {kind: AuthorizationPolicy}
        fieldPaths: [metadata.namespace]
  - source: {kind: Service, name: webhook-service, fieldPath: spec.selector}
    targets:
      - select: {kind: AuthorizationPolicy}
        fieldPaths: [spec.selector.matchLabels]
