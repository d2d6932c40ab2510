apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: workspaces-manager-rolebinding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: workspaces-manager-role
subjects:
  - kind: ServiceAccount
    name: workspaces-controller
    namespace: kubeflow-workspaces
