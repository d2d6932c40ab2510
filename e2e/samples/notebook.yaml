apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: lab
  namespace: default
spec:
  template:
    spec:
      containers:
        - name: lab
          # The demo's stand-in node pulls nothing. On a real cluster, name one of Kubeflow's images.
          image: jupyterlab
