# Gives the Jupyter probe of workspaces-controller an identity under the sidecar overlay, and only there.
# It goes with workspace-probe-policy.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: workspaces-controller}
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
