# Our roles replace Kubeflow's by name, and an apply writes them before the Deployments. If it then stops,
# Kubeflow's controllers run on under our roles. These rules are what Kubeflow's roles have and ours lack.
# Our controllers need none of them, so remove this component once they run.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ClusterRole, name: notebook-controller-role}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [apps], resources: [statefulsets], verbs: [update, deletecollection]}}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [services], verbs: [update, deletecollection]}}
      - {op: add, path: /rules/-, value: {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [update, deletecollection]}}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [pods], verbs: [get]}}
      - {op: add, path: /rules/-, value: {apiGroups: [kubeflow.org], resources: [notebooks, notebooks/status, notebooks/finalizers], verbs: [get, list, watch, create, update, patch, delete, deletecollection]}}
  - target: {kind: ClusterRole, name: tensorboard-controller-manager-role}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [apps], resources: [deployments], verbs: [update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [services], verbs: [update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [pods, persistentvolumeclaims], verbs: [get, list, watch]}}
      - {op: add, path: /rules/-, value: {apiGroups: [tensorboard.kubeflow.org], resources: [tensorboards], verbs: [create, update, patch, delete]}}
      - {op: add, path: /rules/-, value: {apiGroups: [tensorboard.kubeflow.org], resources: [tensorboards/status], verbs: [get, update]}}
  - target: {kind: ClusterRole, name: pvcviewer-role}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [apps], resources: [deployments], verbs: [update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [services], verbs: [update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [pods, persistentvolumeclaims], verbs: [get, list, watch]}}
      - {op: add, path: /rules/-, value: {apiGroups: [kubeflow.org], resources: [pvcviewers], verbs: [create, update, patch, delete]}}
      - {op: add, path: /rules/-, value: {apiGroups: [kubeflow.org], resources: [pvcviewers/status], verbs: [get, update]}}
  - target: {kind: ClusterRole, name: workspaces-manager-role}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [apps], resources: [statefulsets], verbs: [update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [services, serviceaccounts], verbs: [update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [pods, configmaps], verbs: [get]}}
      - {op: add, path: /rules/-, value: {apiGroups: [kubeflow.org], resources: [workspaces, workspacekinds], verbs: [create, update, delete]}}
      - {op: add, path: /rules/-, value: {apiGroups: [kubeflow.org], resources: [workspaces/status, workspacekinds/status], verbs: [get, update]}}
      - {op: add, path: /rules/-, value: {apiGroups: [kubeflow.org], resources: [workspacekinds/finalizers], verbs: [update]}}
  - target: {kind: Role, name: notebook-controller-leader-election-role}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, patch, delete]}}
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [configmaps/status], verbs: [get, update, patch]}}
  - target: {kind: Role, name: (tensorboard-controller|pvcviewer|workspaces)-leader-election-role}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, patch, delete]}}
      - {op: add, path: /rules/-, value: {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update, patch, delete]}}
