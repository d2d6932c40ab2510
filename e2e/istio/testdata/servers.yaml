# One of each kind besides the Notebook.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: NAME, name: data}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
---
{apiVersion: tensorboard.kubeflow.org/v1alpha1, kind: Tensorboard, metadata: {namespace: NAME, name: board}, spec: {logspath: "s3://bucket/runs"}}
---
apiVersion: kubeflow.org/v1alpha1
kind: PVCViewer
metadata: {namespace: NAME, name: files}
spec:
  pvc: data
  rwoScheduling: false
  networking: {targetPort: web, basePrefix: /pvcviewers}
  podSpec:
    containers: [{name: files, image: example.test/server:1, ports: [{name: web, containerPort: 8080}]}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata: {namespace: NAME, name: space}
spec: {kind: jupyter, podTemplate: {volumes: {}, options: {imageConfig: standard, podConfig: small}}}
