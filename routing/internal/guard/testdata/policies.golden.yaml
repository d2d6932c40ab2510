apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: lab-waypoint}
spec:
  action: ALLOW
  targetRefs: [{group: "", kind: Service, name: lab}]
  rules:
    - from:
        - source:
            principals:
              - cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account
              - cluster.local/ns/kubeflow/sa/ml-pipeline-ui
      when: [{key: "request.headers[kubeflow-userid]", values: [owner@example.com]}]
    - from: [{source: {principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]}}]
      when: [{key: "request.headers[kubeflow-userid]", values: [guest@example.com]}]
    - from: [{source: {principals: [cluster.local/ns/kubeflow/sa/notebook-controller-service-account]}}]
      to: [{operation: {methods: [GET], paths: ["*/api/kernels"]}}]
    - when: [{key: source.namespace, values: [team]}]
    - from: [{source: {principals: [cluster.local/ns/kubeflow/sa/prober]}}]
      to: [{operation: {methods: [GET], paths: [/lab/api/status], ports: ["80"]}}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: lab-pods}
spec:
  action: ALLOW
  selector: {matchLabels: {app: lab}}
  rules:
    - from: [{source: {principals: [cluster.local/ns/istio-system/sa/waypoint]}}]
      to: [{operation: {ports: ["8888"]}}]
