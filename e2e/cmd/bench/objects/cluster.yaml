apiVersion: v1
kind: Namespace
metadata: {name: istio-system}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: istio-system, name: default-deny}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}]
---
apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata: {name: jupyterlab}
spec:
  spawner: {displayName: JupyterLab, description: JupyterLab, icon: {url: "https://example.test/a"}, logo: {url: "https://example.test/a"}}
  podTemplate:
    ports: [{id: jupyterlab, protocol: HTTP, defaultDisplayName: JupyterLab}]
    extraEnv: [{name: NB_PREFIX, value: '{{ httpPathPrefix "jupyterlab" }}'}]
    volumeMounts: {home: /home/jovyan}
    options:
      imageConfig:
        spawner: {default: standard}
        values:
          - id: standard
            spawner: {displayName: Standard}
            spec: {image: example.test/jupyter-scipy:v1.11.0, ports: [{id: jupyterlab, port: 8888}]}
      podConfig:
        spawner: {default: small}
        values:
          - id: small
            spawner: {displayName: Small}
            spec: {resources: {requests: {cpu: 500m, memory: 1Gi}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: default, name: leases}
rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: default, name: leases}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: leases}
subjects: [{kind: Group, name: "kubeflow-routing:controllers"}]
