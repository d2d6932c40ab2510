apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../notebook-controller/config/overlays/profile-waypoint
  - ../../../tensorboard-controller/config/overlays/profile-waypoint
  - ../../../pvcviewer-controller/config/overlays/profile-waypoint
  - ../../../workspaces-controller/config/overlays/profile-waypoint
