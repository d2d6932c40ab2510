apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
spec:
  template:
    metadata:
      annotations:
        # The API server is not in the mesh.
        traffic.sidecar.istio.io/excludeInboundPorts: "9443"
    spec:
      containers:
        - name: manager
          ports:
            - name: webhook-server
              containerPort: 9443
          volumeMounts:
            - name: cert
              mountPath: /tmp/k8s-webhook-server/serving-certs
              readOnly: true
      volumes:
        - name: cert
          secret:
            secretName: webhook-server-cert
