apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata: {name: NAMESPACE}
spec:
  spawner: {displayName: Echo, description: Echo, icon: {url: "https://example.test/a"}, logo: {url: "https://example.test/a"}}
  podTemplate:
    ports: [{id: web, protocol: HTTP, defaultDisplayName: Web}]
    volumeMounts: {home: /home/jovyan}
    options:
      imageConfig:
        spawner: {default: standard}
        values:
          - {id: standard, spawner: {displayName: Echo}, spec: {image: example.test/probed:1, ports: [{id: web, port: 8888}]}}
      podConfig:
        spawner: {default: small}
        values:
          - {id: small, spawner: {displayName: Small}, spec: {}}
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata: {name: space}
spec:
  kind: NAMESPACE
  podTemplate:
    volumes: {}
    options: {imageConfig: standard, podConfig: small}
