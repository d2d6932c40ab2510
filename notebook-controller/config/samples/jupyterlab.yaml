# JupyterLab at /notebook/<namespace>/jupyterlab/, with a home folder that outlives its pod.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: jupyterlab-home
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata:
  name: jupyterlab
spec:
  template:
    spec:
      securityContext:
        fsGroup: 100
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: jupyterlab
          # Name your own build of Kubeflow's image, which serves NB_PREFIX on port 8888 and asks for no login.
          image: example.com/notebook-servers/jupyterlab:1
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: home
              mountPath: /home/jovyan
      volumes:
        - name: home
          persistentVolumeClaim:
            claimName: jupyterlab-home
