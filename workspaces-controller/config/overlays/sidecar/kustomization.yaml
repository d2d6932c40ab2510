apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - sidecar.yaml
components:
  - ../../../../config/components/modes/sidecar
patches:
  # The Jupyter probe needs an identity in the mesh.
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/metadata/labels/sidecar.istio.io~1inject
        value: "true"
configMapGenerator:
  # A sidecar uses mutual TLS only for calls to a Service.
  - name: workspaces-config
    namespace: kubeflow-workspaces
    behavior: merge
    literals:
      - PROBE_VIA_SERVICE=true
