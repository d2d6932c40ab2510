HTTPRoutes:
- metadata:
    name: web-app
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
            replaceFullPath: /jupyter/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /jupyter
    - backendRefs:
      - group: ""
        kind: Service
        name: web-app
        port: 80
        weight: 1
      filters:
      - type: URLRewrite
        urlRewrite:
          path:
            replacePrefixMatch: /
            type: ReplacePrefixMatch
      - requestHeaderModifier:
          add:
          - name: x-forwarded-prefix
            value: /jupyter
        type: RequestHeaderModifier
      matches:
      - path:
          type: PathPrefix
          value: /jupyter
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
- metadata:
    name: web-app
    namespace: platform
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - headers:
        request:
          add:
            x-forwarded-prefix: /jupyter
      match:
      - uri:
          prefix: /jupyter/
      rewrite:
        uri: /
      route:
      - destination:
          host: web-app.platform.svc.cluster.local
          port:
            number: 80
    - match:
      - uri:
          exact: /jupyter
      redirect:
        redirectCode: 302
        uri: /jupyter/
  status: {}
