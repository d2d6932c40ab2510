HTTPRoutes:
- metadata:
    name: login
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
            replaceFullPath: /dex/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /dex
    - backendRefs:
      - group: ""
        kind: Service
        name: login
        port: 5556
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /dex
      timeouts:
        request: 0s
  status:
    parents: null
- metadata:
    name: registry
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
            replaceFullPath: /api/model_registry/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /api/model_registry
    - backendRefs:
      - group: ""
        kind: Service
        name: registry
        port: 8080
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /api/model_registry
      timeouts:
        request: 0s
  status:
    parents: null
- metadata:
    name: access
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
            replaceFullPath: /kfam/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /kfam
    - backendRefs:
      - group: ""
        kind: Service
        name: access
        port: 8081
        weight: 1
      filters:
      - requestHeaderModifier:
          add:
          - name: x-forwarded-prefix
            value: /kfam
        type: RequestHeaderModifier
      matches:
      - path:
          type: PathPrefix
          value: /kfam
      timeouts:
        request: 0s
  status:
    parents: null
VirtualServices:
- metadata:
    name: login
    namespace: platform
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /dex/
      route:
      - destination:
          host: login.platform.svc.cluster.local
          port:
            number: 5556
    - match:
      - uri:
          exact: /dex
      redirect:
        redirectCode: 302
        uri: /dex/
  status: {}
- metadata:
    name: registry
    namespace: platform
  spec:
    gateways:
    - istio-system/public
    hosts:
    - '*'
    http:
    - match:
      - uri:
          prefix: /api/model_registry/
      route:
      - destination:
          host: registry.platform.svc.cluster.local
          port:
            number: 8080
    - match:
      - uri:
          exact: /api/model_registry
      redirect:
        redirectCode: 302
        uri: /api/model_registry/
  status: {}
- metadata:
    name: access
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
            x-forwarded-prefix: /kfam
      match:
      - uri:
          prefix: /kfam/
      route:
      - destination:
          host: access.platform.svc.cluster.local
          port:
            number: 8081
    - match:
      - uri:
          exact: /kfam
      redirect:
        redirectCode: 302
        uri: /kfam/
  status: {}
