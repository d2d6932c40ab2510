# Kubeflow's NetworkPolicy opens the webhook by these labels and port names. The labels are not in the
# selector, which cannot change on an installed Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/component: controller-manager
        app.kubernetes.io/name: workspaces-controller
        app.kubernetes.io/part-of: kubeflow-workspaces
        # As in Kubeflow, the pod has no sidecar.
        sidecar.istio.io/inject: "false"
    spec:
      containers:
        - name: manager
          ports:
            - name: http
              containerPort: 8081
            - name: https-webhook
              containerPort: 9443
