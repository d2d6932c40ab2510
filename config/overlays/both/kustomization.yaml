apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../notebook-controller/config/overlays/both
  - ../../../tensorboard-controller/config/overlays/both
  - ../../../pvcviewer-controller/config/overlays/both
  - ../../../workspaces-controller/config/overlays/both
