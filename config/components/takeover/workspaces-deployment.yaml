apiVersion: apps/v1
kind: Deployment
metadata:
  name: workspaces-controller
spec:
  # Kubeflow's selector, which cannot change.
  selector:
    matchLabels:
      app.kubernetes.io/component: controller-manager
      app.kubernetes.io/name: workspaces-controller
      app.kubernetes.io/part-of: kubeflow-workspaces
  template:
    spec:
      containers:
        - name: manager
          # An apply can leave Kubeflow's entries behind. They would win over envFrom, and keep the pod
          # from starting once their ConfigMap is pruned, so each is pointed at ours.
          env:
            - name: USE_ISTIO
              valueFrom: {configMapKeyRef: {name: workspaces-config, key: USE_ISTIO, optional: true}}
            - name: ISTIO_GATEWAY
              valueFrom: {configMapKeyRef: {name: workspaces-config, key: ISTIO_GATEWAY, optional: true}}
            - name: ISTIO_HOST
              valueFrom: {configMapKeyRef: {name: workspaces-config, key: ISTIO_HOST, optional: true}}
            - name: CLUSTER_DOMAIN
              valueFrom: {configMapKeyRef: {name: workspaces-config, key: CLUSTER_DOMAIN, optional: true}}
      volumes:
        - name: cert
          secret:
            secretName: webhook-server-cert
