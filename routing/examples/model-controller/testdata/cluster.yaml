apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: model-controller}
roleRef: {kind: ClusterRole, name: model-controller}
subjects: [{kind: User, name: model-controller}]
---
apiVersion: v1
kind: Namespace
metadata:
  name: team
  labels: {istio.io/dataplane-mode: ambient}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: team, name: default-deny}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: waypoint}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  namespace: team
  name: owner
  annotations: {user: owner@example.com, role: admin}
spec:
  rules: [{from: [{source: {principals: [cluster.local/ns/istio-system/sa/ingress]}}]}]
---
apiVersion: v1
kind: Service
metadata:
  namespace: team
  name: iris
  labels: {routing.kubeflow.org/expose: "true"}
spec: {selector: {app: iris}, ports: [{name: http, port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {namespace: team, name: private}
spec: {selector: {app: private}, ports: [{name: http, port: 8080}]}
