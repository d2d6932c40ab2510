apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  namespace: NAMESPACE
  name: NAME
  annotations: {user: guest@example.com, role: edit}
spec:
  rules:
    - from: [{source: {principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]}}]
      when: [{key: "request.headers[kubeflow-userid]", values: [guest@example.com]}]
