# What Kubeflow grants in a profile. The namespace is filled in.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: ns-owner-access-istio
  namespace: "%[1]s"
  annotations: {user: owner@example.com, role: admin}
spec:
  rules:
    - from:
        - source:
            principals:
              - cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account
              - cluster.local/ns/kubeflow/sa/ml-pipeline-ui
      when: [{key: "request.headers[kubeflow-userid]", values: [owner@example.com]}]
    - when: [{key: source.namespace, values: ["%[1]s"]}]
    - to: [{operation: {paths: [/healthz, /metrics, /wait-for-drain]}}]
    - from: [{source: {principals: [cluster.local/ns/kubeflow/sa/notebook-controller-service-account]}}]
      to: [{operation: {methods: [GET], paths: ["*/api/kernels"]}}]
