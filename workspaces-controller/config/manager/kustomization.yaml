# The objects that take a prefix. The Deployment, ServiceAccount and webhook Service have Kubeflow's names.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kubeflow-workspaces
namePrefix: workspaces-
resources:
  - role-binding.yaml
components:
  - ../../../config/components/manager
  - ../../../config/components/webhook
labels:
  - includeSelectors: true
    pairs:
      app: workspaces-controller
images:
  - name: controller
    newName: workspaces-controller
configMapGenerator:
  - name: config
    literals:
      - STOPPED_PAGE=/workspaces/
patches:
  - path: pod.yaml
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /metadata/name, value: controller}
      - {op: add, path: /metadata/annotations, value: {routing.kubeflow.org/url-prefixes: /workspace/connect}}
  - target: {kind: ServiceAccount}
    patch: |
      - {op: replace, path: /metadata/name, value: controller}
  - target: {kind: Role}
    patch: |
      - {op: add, path: /rules/0/resourceNames, value: [kubeflow-workspace-controller]}
  # Kubeflow calls this Secret webhook-server-cert, like the PVCViewer's. Under a name of its own, no
  # other Certificate competes for it.
  - target: {kind: Certificate}
    patch: |
      - {op: replace, path: /spec/secretName, value: workspaces-webhook-server-cert}
  - target: {kind: Service, name: webhook-service}
    patch: |
      - {op: add, path: /spec/ports/0/name, value: https-webhook}
