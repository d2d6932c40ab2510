# The web app, oauth2-proxy and the OIDC provider, on the dashboard's host only.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: kubeflow, name: platform}
spec:
  parentRefs: [{name: kubeflow-gateway}]
  hostnames: [kubeflow.example.com]
  rules:
    - matches: [{path: {value: /jupyter}}]
      backendRefs: [{name: platform, port: 5000}]
    - matches: [{path: {value: /oauth2}}]
      backendRefs: [{name: platform, port: 4180}]
    - matches: [{path: {value: /dex/auth}}]
      filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /oidc/authorize}}}]
      backendRefs: [{name: platform, port: 5556}]
---
apiVersion: v1
kind: Service
metadata: {namespace: kubeflow, name: platform}
spec:
  ports: [{name: web-app, port: 5000}, {name: login, port: 4180}, {name: provider, port: 5556}]
---
# Only a slice of host names may hold a loopback address.
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: kubeflow, name: platform, labels: {kubernetes.io/service-name: platform}}
addressType: FQDN
ports: [{name: web-app, port: 5000}, {name: login, port: 4180}, {name: provider, port: 5556}]
endpoints: [{addresses: [127.0.0.1], conditions: {ready: true}}]
