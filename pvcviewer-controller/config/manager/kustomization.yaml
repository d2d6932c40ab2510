# The objects that take a prefix. Names and selector labels are Kubeflow's, so that these replace them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kubeflow
namePrefix: pvcviewer-
resources:
  - role-binding.yaml
components:
  - ../../../config/components/manager
  - ../../../config/components/webhook
labels:
  - includeSelectors: true
    pairs:
      app: pvcviewer
      control-plane: controller-manager
images:
  - name: controller
    newName: pvcviewer-controller
configMapGenerator:
  - name: config
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /metadata/annotations, value: {routing.kubeflow.org/url-prefixes: "/pvcviewers,/pvcviewer"}}
  - target: {kind: Role}
    patch: |
      - {op: add, path: /rules/0/resourceNames, value: [57a72bdf.kubeflow.org]}
