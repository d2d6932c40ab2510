apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: logs
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: tensorboard.kubeflow.org/v1alpha1
kind: Tensorboard
metadata:
  name: training
  namespace: default
spec:
  logspath: pvc://logs/runs
