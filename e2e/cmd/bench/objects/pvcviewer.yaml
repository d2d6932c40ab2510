apiVersion: kubeflow.org/v1alpha1
kind: PVCViewer
metadata: {namespace: NAMESPACE, name: NAME}
spec:
  pvc: CLAIM
  rwoScheduling: true
  networking: {targetPort: 8080, basePrefix: /pvcviewers, rewrite: /, timeout: 30s}
  podSpec:
    serviceAccountName: default-editor
    containers:
      - name: main
        image: example.test/filebrowser:v2
        env: [{name: FB_BASEURL, value: /pvcviewers/NAMESPACE/NAME/}]
        volumeMounts: [{name: data, mountPath: /data}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: CLAIM}}]
