# One owner for each controller. The namespace is filled in.
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {namespace: NAMESPACE, name: lab}
spec:
  template:
    spec:
      containers: [{name: lab, image: example.test/echo:1}]
---
apiVersion: tensorboard.kubeflow.org/v1alpha1
kind: Tensorboard
metadata: {namespace: NAMESPACE, name: board}
spec: {logspath: s3://bucket/runs}
---
apiVersion: kubeflow.org/v1alpha1
kind: PVCViewer
metadata: {namespace: NAMESPACE, name: files}
spec:
  pvc: data
  rwoScheduling: false
  networking: {targetPort: web, basePrefix: /pvcviewers}
  podSpec:
    containers: [{name: files, image: example.test/echo:1, ports: [{name: web, containerPort: 8080}]}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata: {namespace: NAMESPACE, name: space}
spec:
  kind: NAMESPACE
  podTemplate:
    volumes: {}
    options: {imageConfig: standard, podConfig: small}
