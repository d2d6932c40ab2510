# As Kubeflow's web app makes it.
apiVersion: kubeflow.org/v1beta1
kind: Notebook
metadata:
  namespace: NAMESPACE
  name: NAME
  labels: {app: NAME, access-ml-pipeline: "true"}
  annotations: {notebooks.kubeflow.org/creator: user@example.com, notebooks.kubeflow.org/server-type: jupyter}
spec:
  template:
    spec:
      serviceAccountName: default-editor
      containers:
        - name: NAME
          image: example.test/jupyter-scipy:v1.11.0
          imagePullPolicy: IfNotPresent
          env: VARIABLES
          resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 600m, memory: 1200Mi}}
          volumeMounts: [{name: dshm, mountPath: /dev/shm}, {name: home, mountPath: /home/jovyan}]
      volumes:
        - {name: dshm, emptyDir: {medium: Memory}}
        - {name: home, persistentVolumeClaim: {claimName: data}}
