# What every namespace shares.
apiVersion: v1
kind: Namespace
metadata: {name: istio-system}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: istio-system, name: waypoint-default-deny}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: workspace-user}
---
apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata: {name: echo}
spec:
  spawner: {displayName: Echo, description: Echo, icon: {url: "https://example.test/a"}, logo: {url: "https://example.test/a"}}
  podTemplate:
    serviceAccount: {clusterRoles: [{name: workspace-user}]}
    ports: [{id: web, protocol: HTTP, defaultDisplayName: Web}]
    extraEnv: [{name: PREFIX, value: '{{ httpPathPrefix "web" }}'}]
    volumeMounts: {home: /home/jovyan}
    options:
      imageConfig:
        spawner: {default: standard}
        values:
          - {id: standard, spawner: {displayName: Echo}, spec: {image: example.test/echo:1, ports: [{id: web, port: 8888}]}}
      podConfig:
        spawner: {default: small}
        values:
          - {id: small, spawner: {displayName: Small}, spec: {}}
---
# The manifests give each controller these rights in its own namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: kubeflow, name: lease}
rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: kubeflow, name: lease}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lease}
subjects: [{kind: Group, name: "kubeflow-routing:controllers"}]
