# A namespace in ambient mode, with one user and one claim.
apiVersion: v1
kind: Namespace
metadata: {name: NAMESPACE, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: NAMESPACE, name: owner, annotations: {user: owner@example.com, role: admin}}
spec:
  rules:
    - from: [{source: {principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]}}]
      when: [{key: "request.headers[kubeflow-userid]", values: [owner@example.com]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: NAMESPACE, name: data}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
