HTTPRoutes:
- metadata:
    name: mlflow
    namespace: platform
  spec:
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: mlflow
        port: 8443
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /v1
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /mlflow/v1
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: mlflow
        port: 8443
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /mlflow
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
- metadata:
    name: mlflow
    namespace: platform
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /mlflow/v1/
      rewrite:
        uri: /v1/
      route:
      - destination:
          host: mlflow.platform.svc.cluster.local
          port:
            number: 8443
    - match:
      - uri:
          exact: /mlflow/v1
      rewrite:
        uri: /v1
      route:
      - destination:
          host: mlflow.platform.svc.cluster.local
          port:
            number: 8443
    - match:
      - uri:
          prefix: /mlflow/
      route:
      - destination:
          host: mlflow.platform.svc.cluster.local
          port:
            number: 8443
    - match:
      - uri:
          exact: /mlflow
      route:
      - destination:
          host: mlflow.platform.svc.cluster.local
          port:
            number: 8443
  status: {}
