apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../notebook-controller/config/overlays/standalone
  - ../../../tensorboard-controller/config/overlays/standalone
  - ../../../pvcviewer-controller/config/overlays/standalone
  - ../../../workspaces-controller/config/overlays/standalone
