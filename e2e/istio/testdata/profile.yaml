# What Kubeflow gives the profile NAME, whose owner is NAME@example.com.
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: NAME, name: default-editor}}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: NAME, name: ns-owner-access-istio, annotations: {user: NAME@example.com, role: admin}}
spec:
  rules:
    - from:
        - source:
            principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account, cluster.local/ns/kubeflow/sa/ml-pipeline-ui]
      when: [{key: "request.headers[kubeflow-userid]", values: [NAME@example.com]}]
    - when: [{key: source.namespace, values: [NAME]}]
    - to: [{operation: {paths: [/healthz, /metrics, /wait-for-drain]}}]
    - from: [{source: {principals: [cluster.local/ns/kubeflow/sa/notebook-controller-service-account]}}]
      to: [{operation: {methods: [GET], paths: ["*/api/kernels"]}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: NAME, name: owner}
roleRef: {kind: ClusterRole, name: tenant}
subjects: [{kind: User, name: NAME@example.com}]
