# A drain evicts one replica at a time. One that is not ready never holds it up.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: notebook-controller
  namespace: kubeflow
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: notebook-controller}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tensorboard-controller
  namespace: kubeflow
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: tensorboard-controller}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pvcviewer-controller
  namespace: kubeflow
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: pvcviewer}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: workspaces-controller
  namespace: kubeflow-workspaces
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: workspaces-controller}
