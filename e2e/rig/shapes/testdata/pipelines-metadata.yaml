HTTPRoutes:
- metadata:
    name: metadata
    namespace: platform
  spec:
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - filters:
      - requestRedirect:
          path:
            replaceFullPath: /ml_metadata.MetadataStoreService/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /ml_metadata.MetadataStoreService
    - backendRefs:
      - group: ""
        kind: Service
        name: metadata
        port: 9090
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /ml_metadata.MetadataStoreService
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
- metadata:
    name: metadata
    namespace: platform
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /ml_metadata.MetadataStoreService/
      route:
      - destination:
          host: metadata.platform.svc.cluster.local
          port:
            number: 9090
    - match:
      - uri:
          exact: /ml_metadata.MetadataStoreService
      redirect:
        redirectCode: 302
        uri: /ml_metadata.MetadataStoreService/
  status: {}
