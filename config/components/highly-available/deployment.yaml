apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  replicas: 2
  # An old pod goes only once a new one is ready. The lease keeps them from acting together.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    spec:
      # The replicas prefer different nodes, and still run if there is only one. The label that
      # matchLabelKeys names tells this revision of this Deployment from every other pod.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchExpressions: [{key: app, operator: Exists}]
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: manager
          lifecycle:
            # The API server keeps calling a pod's webhooks until its endpoint is gone everywhere.
            preStop:
              sleep: {seconds: 5}
