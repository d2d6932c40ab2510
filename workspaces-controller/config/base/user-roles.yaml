# Kubeflow's own user roles take in the first three by their labels, and those take in the last three.
# All six have Kubeflow's names: an apply may leave its aggregationRule in place, which then replaces
# any rules of ours. None may write a status, which decides culling.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubeflow-workspaces-admin
  labels:
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-admin: "true"
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-admin: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubeflow-workspaces-edit
  labels:
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-edit: "true"
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-admin: "true"
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-edit: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubeflow-workspaces-view
  labels:
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-view: "true"
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-edit: "true"
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-view: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aggregate-to-kubeflow-workspaces-admin
  labels:
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-admin: "true"
rules:
  - apiGroups: [kubeflow.org]
    resources: [workspacekinds]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [kubeflow.org]
    resources: [workspacekinds/status]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aggregate-to-kubeflow-workspaces-edit
  labels:
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-edit: "true"
rules:
  - apiGroups: [kubeflow.org]
    resources: [workspaces]
    verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aggregate-to-kubeflow-workspaces-view
  labels:
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-workspaces-view: "true"
rules:
  - apiGroups: [kubeflow.org]
    resources: [workspaces]
    verbs: [get, list, watch]
  - apiGroups: [kubeflow.org]
    resources: [workspaces/status]
    verbs: [get]
