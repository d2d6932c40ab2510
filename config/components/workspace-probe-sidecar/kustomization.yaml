# Empty: the sidecar overlay includes what was here. A site that lists this component still builds.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: []
