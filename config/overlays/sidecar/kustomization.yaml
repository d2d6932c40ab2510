apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../notebook-controller/config/overlays/sidecar
  - ../../../tensorboard-controller/config/overlays/sidecar
  - ../../../pvcviewer-controller/config/overlays/sidecar
  - ../../../workspaces-controller/config/overlays/sidecar
