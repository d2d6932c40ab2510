# An ingress gateway with the label istio: NAME.
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: istio-system, name: istio-NAME-service-account}}
---
apiVersion: v1
kind: Pod
metadata: {namespace: istio-system, name: istio-NAME, labels: {istio: NAME}}
spec:
  serviceAccountName: istio-NAME-service-account
  containers: [{name: istio-proxy, image: example.test/proxy:1, args: [proxy, router, --domain, istio-system.svc.cluster.local]}]
---
apiVersion: v1
kind: Service
metadata: {namespace: istio-system, name: istio-NAME}
spec:
  selector: {istio: NAME}
  ports: [{name: http2, port: 80, targetPort: 8080}, {name: https, port: 443, targetPort: 8443}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: istio-system, name: istio-NAME}
spec:
  selector: {matchLabels: {istio: NAME}}
  rules: [{}]
