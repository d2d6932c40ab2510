HTTPRoutes:
- metadata:
    name: workspaces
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
            replaceFullPath: /workspaces/api/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /workspaces/api
    - backendRefs:
      - group: ""
        kind: Service
        name: workspaces-api
        port: 4000
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /api
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /workspaces/api
      timeouts:
        request: 0s
    - backendRefs:
      - group: ""
        kind: Service
        name: workspaces-ui
        port: 8080
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /
            type: ReplacePrefixMatch
      matches:
      - path:
          type: PathPrefix
          value: /workspaces
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
- metadata:
    name: workspaces
    namespace: platform
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /workspaces/api/
      rewrite:
        uri: /api/
      route:
      - destination:
          host: workspaces-api.platform.svc.cluster.local
          port:
            number: 4000
    - match:
      - uri:
          exact: /workspaces/api
      redirect:
        redirectCode: 302
        uri: /workspaces/api/
    - match:
      - uri:
          prefix: /workspaces/
      rewrite:
        uri: /
      route:
      - destination:
          host: workspaces-ui.platform.svc.cluster.local
          port:
            number: 8080
    - match:
      - uri:
          exact: /workspaces
      rewrite:
        uri: /
      route:
      - destination:
          host: workspaces-ui.platform.svc.cluster.local
          port:
            number: 8080
  status: {}
