# The objects that take a prefix. Names and selector labels are Kubeflow's, so that these replace them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kubeflow
namePrefix: tensorboard-controller-
resources:
  - role-binding.yaml
components:
  - ../../../config/components/manager
labels:
  - includeSelectors: true
    pairs:
      app: tensorboard-controller
      kustomize.component: tensorboard-controller
      control-plane: controller-manager
images:
  - name: controller
    newName: tensorboard-controller
configMapGenerator:
  - name: config
    literals:
      - RWO_PVC_SCHEDULING=true
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /metadata/name, value: deployment}
      - {op: add, path: /metadata/annotations, value: {routing.kubeflow.org/url-prefixes: /tensorboard}}
  - target: {kind: Role}
    patch: |
      - {op: add, path: /rules/0/resourceNames, value: [kubeflow-tensorboard-controller]}
