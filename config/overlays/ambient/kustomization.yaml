apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../notebook-controller/config/overlays/ambient
  - ../../../tensorboard-controller/config/overlays/ambient
  - ../../../pvcviewer-controller/config/overlays/ambient
  - ../../../workspaces-controller/config/overlays/ambient
