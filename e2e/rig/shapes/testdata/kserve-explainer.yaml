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
        name: iris-explainer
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
          type: RegularExpression
          value: ^(?:/v1/models/[\w-]+:explain)$
      timeouts:
        request: 3m
    - backendRefs:
      - group: ""
        kind: Service
        name: iris-transformer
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
          type: RegularExpression
          value: ^/.*$
      timeouts:
        request: 2m
  status:
    parents: null
- metadata:
    name: iris-predictor
    namespace: research
  spec:
    hostnames:
    - iris-predictor-research.serving.example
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
    name: iris-transformer
    namespace: research
  spec:
    hostnames:
    - iris-transformer-research.serving.example
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: iris-transformer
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
        request: 2m
  status:
    parents: null
- metadata:
    name: iris-explainer
    namespace: research
  spec:
    hostnames:
    - iris-explainer-research.serving.example
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: public
      namespace: istio-system
    rules:
    - backendRefs:
      - group: ""
        kind: Service
        name: iris-explainer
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
        request: 3m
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
          regex: ^(?:/v1/models/[\w-]+:explain)$
      route:
      - destination:
          host: iris-explainer.research.svc.cluster.local
          port:
            number: 80
      timeout: 180s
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
          host: iris-transformer.research.svc.cluster.local
          port:
            number: 80
      timeout: 120s
  status: {}
- metadata:
    name: iris-predictor
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - iris-predictor-research.serving.example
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
    name: iris-transformer
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - iris-transformer-research.serving.example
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
          host: iris-transformer.research.svc.cluster.local
          port:
            number: 80
      timeout: 120s
  status: {}
- metadata:
    name: iris-explainer
    namespace: research
  spec:
    gateways:
    - istio-system/public
    hosts:
    - iris-explainer-research.serving.example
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
          host: iris-explainer.research.svc.cluster.local
          port:
            number: 80
      timeout: 180s
  status: {}
