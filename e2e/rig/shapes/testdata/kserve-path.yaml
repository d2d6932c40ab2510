HTTPRoutes:
- metadata:
    name: iris
    namespace: research
  spec:
    hostnames:
    - iris-research.serving.example
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: iris-predictor
        port: 80
        weight: 1
      filters:
      - requestHeaderModifier:
          set:
          - name: kserve-isvc-name
            value: iris
          - name: kserve-isvc-namespace
            value: research
        type: RequestHeaderModifier
      matches:
      - path:
          type: PathPrefix
          value: /
      timeouts:
        request: 1m
  status:
    parents: null
- metadata:
    name: iris-path
    namespace: research
  spec:
    hostnames:
    - serving.example
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - filters:
      - requestRedirect:
          path:
            replaceFullPath: /serving/research/iris/
            type: ReplaceFullPath
          statusCode: 302
        type: RequestRedirect
      matches:
      - path:
          type: Exact
          value: /serving/research/iris
    - backendRefs:
      - group: ""
        kind: Service
        name: iris-predictor
        port: 80
        weight: 1
      filters:
      - requestHeaderModifier:
          set:
          - name: kserve-isvc-name
            value: iris
          - name: kserve-isvc-namespace
            value: research
        type: RequestHeaderModifier
      matches:
      - path:
          type: PathPrefix
          value: /serving/research/iris
      timeouts:
        request: 1m
  status:
    parents: null
VirtualServices:
- metadata:
    name: iris
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - iris-research.serving.example
    http:
    - headers:
        request:
          set:
            kserve-isvc-name: iris
            kserve-isvc-namespace: research
      match:
      - uri:
          prefix: /
      route:
      - destination:
          host: iris-predictor.research.svc.cluster.local
          port:
            number: 80
      timeout: 60s
  status: {}
- metadata:
    name: iris-path
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - serving.example
    http:
    - headers:
        request:
          set:
            kserve-isvc-name: iris
            kserve-isvc-namespace: research
      match:
      - uri:
          prefix: /serving/research/iris/
      route:
      - destination:
          host: iris-predictor.research.svc.cluster.local
          port:
            number: 80
      timeout: 60s
    - match:
      - uri:
          exact: /serving/research/iris
      redirect:
        redirectCode: 302
        uri: /serving/research/iris/
  status: {}
