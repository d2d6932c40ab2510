# The objects that take a prefix. Names and selector labels are Kubeflow's, so that these replace them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kubeflow
namePrefix: notebook-controller-
resources:
  - role-binding.yaml
components:
  - ../../../config/components/manager
labels:
  - includeSelectors: true
    pairs:
      app: notebook-controller
      kustomize.component: notebook-controller
images:
  - name: controller
    newName: notebook-controller
configMapGenerator:
  - name: config
    literals:
      - ISTIO_GATEWAY=kubeflow/kubeflow-gateway
      - ISTIO_HOST=*
      - CLUSTER_DOMAIN=cluster.local
      - ENABLE_CULLING=false
      - CULL_IDLE_TIME=1440
      - IDLENESS_CHECK_PERIOD=1
      - STOPPED_PAGE=/jupyter/notebook/details/{namespace}/{name}
patches:
  - path: env.yaml
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /metadata/name, value: deployment}
      - {op: add, path: /metadata/annotations, value: {routing.kubeflow.org/url-prefixes: /notebook}}
  - target: {kind: ServiceAccount}
    patch: |
      - {op: replace, path: /metadata/name, value: service-account}
  - target: {kind: Role}
    patch: |
      - {op: add, path: /rules/0/resourceNames, value: [kubeflow-notebook-controller, kubeflow-notebook-culler]}
