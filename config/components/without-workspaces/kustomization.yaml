# Leaves the workspaces controller out of any overlay. List it after the other components.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {namespace: kubeflow-workspaces}
    path: delete.yaml
  - target:
      kind: Namespace|CustomResourceDefinition|ClusterRole|ClusterRoleBinding|Validating.*|EnvoyFilter
      name: (aggregate-to-)?(kubeflow-)?workspace(s|kinds).*
    path: delete.yaml
