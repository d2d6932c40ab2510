# A kind whose server, like RStudio, does not know its prefix.
apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata: {name: stripping}
spec:
  spawner: {displayName: Editor, description: Editor, icon: {url: "https://example.test/a"}, logo: {url: "https://example.test/a"}}
  podTemplate:
    ports: [{id: web, protocol: HTTP, defaultDisplayName: Web, httpProxy: {removePathPrefix: true}}]
    volumeMounts: {home: /home/jovyan}
    options:
      imageConfig:
        spawner: {default: standard}
        values: [{id: standard, spawner: {displayName: Editor}, spec: {image: example.test/server:1, ports: [{id: web, port: 8888}]}}]
      podConfig:
        spawner: {default: small}
        values: [{id: small, spawner: {displayName: Small}, spec: {}}]
