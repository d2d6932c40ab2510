apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  namespace: default
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: kubeflow.org/v1alpha1
kind: PVCViewer
metadata:
  name: data
  namespace: default
spec:
  # Without a podSpec, the webhook fills in File Browser.
  pvc: data
  rwoScheduling: true
  networking:
    targetPort: 8080
    basePrefix: /pvcviewers
    rewrite: /
    timeout: 30s
