apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../notebook-controller/config/overlays/waypoint
  - ../../../tensorboard-controller/config/overlays/waypoint
  - ../../../pvcviewer-controller/config/overlays/waypoint
  - ../../../workspaces-controller/config/overlays/waypoint
