HTTPRoutes:
- metadata:
    name: shop
    namespace: research
  spec:
    hostnames:
    - shop.example
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: inner
      namespace: istio-system
    rules:
    - filters:
      - requestRedirect:
          path:
            replaceFullPath: /api/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /api
    - backendRefs:
      - group: ""
        kind: Service
        name: shop-primary
        port: 9898
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /
            type: ReplacePrefixMatch
      - requestHeaderModifier:
          add:
          - name: x-team
            value: shop
        type: RequestHeaderModifier
      matches:
      - path:
          type: PathPrefix
          value: /api
      timeouts:
        request: 5s
  status:
    parents: null
VirtualServices:
- metadata:
    name: shop
    namespace: research
  spec:
    gateways:
    - istio-system/inner
    hosts:
    - shop.example
    http:
    - headers:
        request:
          add:
            x-team: shop
      match:
      - uri:
          prefix: /api/
      rewrite:
        uri: /
      route:
      - destination:
          host: shop-primary.research.svc.cluster.local
          port:
            number: 9898
      timeout: 5s
    - match:
      - uri:
          exact: /api
      redirect:
        redirectCode: 302
        uri: /api/
  status: {}
