# A waypoint for one profile: kubectl apply --namespace PROFILE -k. The controllers take AMBIENT_WAYPOINT=./waypoint.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - waypoint.yaml
