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
        port: 81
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
      - headers:
        - name: content-type
          type: RegularExpression
          value: ^application/grpc.*$
        path:
          type: PathPrefix
          value: /inference.GRPCInferenceService
      timeouts:
        request: 1m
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
      - headers:
          content-type:
            prefix: application/grpc
        uri:
          prefix: /inference.GRPCInferenceService/
      route:
      - destination:
          host: iris-predictor.research.svc.cluster.local
          port:
            number: 81
      timeout: 60s
    - headers:
        request:
          set:
            kserve-isvc-name: iris
            kserve-isvc-namespace: research
      match:
      - headers:
          content-type:
            prefix: application/grpc
        uri:
          exact: /inference.GRPCInferenceService
      route:
      - destination:
          host: iris-predictor.research.svc.cluster.local
          port:
            number: 81
      timeout: 60s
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
