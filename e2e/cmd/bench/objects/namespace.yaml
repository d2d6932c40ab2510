# A profile that has moved to ambient mode. Only a controller with a waypoint looks at the label and the grant.
apiVersion: v1
kind: Namespace
metadata:
  name: NAMESPACE
  labels: {istio.io/dataplane-mode: ambient}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: NAMESPACE, name: data}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: NAMESPACE, name: single-node}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  namespace: NAMESPACE
  name: ns-owner-access-istio
  annotations: {user: user@example.com, role: admin}
spec:
  rules:
    - from: [{source: {principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]}}]
      when: [{key: "request.headers[kubeflow-userid]", values: [user@example.com]}]
