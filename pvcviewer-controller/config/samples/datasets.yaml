# A file browser at /pvcviewers/<namespace>/datasets/, for this claim.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: datasets
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: kubeflow.org/v1alpha1
kind: PVCViewer
metadata:
  name: datasets
spec:
  # There is no podSpec, so the webhook adds the default one.
  pvc: datasets
  # If another pod has the claim mounted, prefer its node.
  rwoScheduling: true
  networking:
    targetPort: 8080
    basePrefix: /pvcviewers
    rewrite: /
    timeout: 30s
