# The first Notebook has every kind of field that the API server fills in or respells.
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: edited}
spec:
  template:
    spec:
      serviceAccountName: default-editor
      initContainers: [{name: prepare, image: "example.test:5000/prepare"}]
      containers:
        - name: server
          image: example.test/echo:1
          ports: [{containerPort: 8888}]
          resources: {limits: {memory: 1.2Gi, cpu: "0.5"}}
          readinessProbe: {httpGet: {port: 8888}}
          livenessProbe: {grpc: {port: 8888}}
          startupProbe: {tcpSocket: {port: 8888}}
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
      volumes:
        - {name: scratch}
        - {name: secret, secret: {secretName: token}}
        - {name: settings, configMap: {name: settings}}
        - {name: host, hostPath: {path: /data}}
        - {name: token, projected: {sources: [{serviceAccountToken: {path: token}}]}}
        - {name: labels, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}
        - {name: claim, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: stopped}
spec: {template: {spec: {containers: [{name: server, image: example.test/echo:1}]}}}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: labelled}
spec: {template: {spec: {containers: [{name: server, image: example.test/echo:1}]}}}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: never-ready}
spec: {template: {spec: {containers: [{name: server, image: example.test/missing:1}]}}}
