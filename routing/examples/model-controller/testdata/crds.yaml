# Stand-ins that take any content.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: authconfigs.authorino.kuadrant.io}
spec:
  group: authorino.kuadrant.io
  scope: Namespaced
  names: {kind: AuthConfig, plural: authconfigs}
  versions:
    - {name: v1beta3, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: datascienceclusters.datasciencecluster.opendatahub.io}
spec:
  group: datasciencecluster.opendatahub.io
  scope: Cluster
  names: {kind: DataScienceCluster, plural: datascienceclusters}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
