# TensorBoard at /tensorboard/<namespace>/training/, for the logs that a job writes to this claim.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: training-logs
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
spec:
  # For one folder of the claim, write pvc://training-logs/FOLDER, and create that folder first.
  logspath: pvc://training-logs
