# Stands in for Open Data Hub's, in the versions that its release 3 serves.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: datascienceclusters.datasciencecluster.opendatahub.io}
spec:
  group: datasciencecluster.opendatahub.io
  scope: Cluster
  names: {kind: DataScienceCluster, plural: datascienceclusters}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: istio-system}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: models}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: models, name: model-controller}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: model-controller}
roleRef: {kind: ClusterRole, name: model-controller}
subjects: [{kind: ServiceAccount, namespace: models, name: model-controller}]
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {namespace: models, name: gateway}
spec:
  selector: {istio: models-gateway}
  servers: [{port: {name: http, protocol: HTTP, number: 80}, hosts: ["*"]}]
---
# Nothing runs it.
apiVersion: v1
kind: Pod
metadata:
  namespace: models
  name: gateway
  labels: {istio: models-gateway, app: ingress}
spec: {serviceAccountName: model-controller, containers: [{name: istio-proxy, image: example.test/proxy}]}
