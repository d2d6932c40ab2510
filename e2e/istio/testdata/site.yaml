# The kustomization that docs/guides/install.md has an operator write. The controllers run as processes, so what
# would call their pods is left out, and so are the CRDs, which the cluster has.
resources:
  - ../kubeflow-routing/config/overlays/sidecar
patches:
  - target: {kind: CustomResourceDefinition|.*WebhookConfiguration|Certificate|Issuer}
    patch: "{apiVersion: v1, kind: Any, metadata: {name: any}, $patch: delete}"
