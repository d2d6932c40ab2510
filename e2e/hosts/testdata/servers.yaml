apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: lab
  namespace: NAMESPACE
  annotations: {notebooks.kubeflow.org/http-rewrite-uri: /, notebooks.kubeflow.org/extra-ports: "6001,6002,6003,6004"}
spec:
  template:
    spec:
      containers:
        - name: server
          image: example.test/echo:1
          ports: [{containerPort: 8888}, {containerPort: 6001}, {containerPort: 6002}, {containerPort: 6003}, {containerPort: 6004}]
---
apiVersion: tensorboard.kubeflow.org/v1alpha1
kind: Tensorboard
metadata: {name: board, namespace: NAMESPACE}
spec: {logspath: "s3://bucket/runs"}
---
apiVersion: kubeflow.org/v1alpha1
kind: PVCViewer
metadata: {name: files, namespace: NAMESPACE}
spec:
  pvc: data
  rwoScheduling: false
  networking: {targetPort: 8080, basePrefix: /pvcviewers}
  podSpec:
    containers: [{name: server, image: "example.test/echo:1"}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata: {name: NAMESPACE}
spec:
  spawner: {displayName: Kind, description: Kind, icon: {url: "https://example.test/a"}, logo: {url: "https://example.test/a"}}
  podTemplate:
    ports: [{id: web, protocol: HTTP, defaultDisplayName: Web}]
    volumeMounts: {home: /home/jovyan}
    options:
      imageConfig:
        spawner: {default: one}
        values: [{id: one, spawner: {displayName: One}, spec: {image: "example.test/echo:1", ports: [{id: web, port: 8787}]}}]
      podConfig: {spawner: {default: one}, values: [{id: one, spawner: {displayName: One}, spec: {}}]}
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata: {name: space, namespace: NAMESPACE}
spec: {kind: NAMESPACE, podTemplate: {volumes: {}, options: {imageConfig: one, podConfig: one}}}
