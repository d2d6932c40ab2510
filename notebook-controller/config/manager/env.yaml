# Kubeflow's Deployment reads these keys one by one. An apply can leave such entries behind, where they
# would win over envFrom, so each is pointed at our ConfigMap.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
spec:
  template:
    spec:
      containers:
        - name: manager
          env:
            - name: USE_ISTIO
              valueFrom: {configMapKeyRef: {name: config, key: USE_ISTIO, optional: true}}
            - name: ISTIO_GATEWAY
              valueFrom: {configMapKeyRef: {name: config, key: ISTIO_GATEWAY, optional: true}}
            - name: ISTIO_HOST
              valueFrom: {configMapKeyRef: {name: config, key: ISTIO_HOST, optional: true}}
            - name: CLUSTER_DOMAIN
              valueFrom: {configMapKeyRef: {name: config, key: CLUSTER_DOMAIN, optional: true}}
            - name: ENABLE_CULLING
              valueFrom: {configMapKeyRef: {name: config, key: ENABLE_CULLING, optional: true}}
            - name: CULL_IDLE_TIME
              valueFrom: {configMapKeyRef: {name: config, key: CULL_IDLE_TIME, optional: true}}
            - name: IDLENESS_CHECK_PERIOD
              valueFrom: {configMapKeyRef: {name: config, key: IDLENESS_CHECK_PERIOD, optional: true}}
