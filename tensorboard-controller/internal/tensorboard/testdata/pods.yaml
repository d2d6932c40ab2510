# The pod spec for each logspath, with TENSORBOARD_ENV_SECRET=minio.
pvc://data/runs/a:
  restartPolicy: Always
  initContainers:
    - name: wait-for-folder
      image: tensorflow/tensorflow:2.5.1
      imagePullPolicy: IfNotPresent
      command:
        - /bin/sh
        - -c
        - |-
          trap 'exit 1' TERM
          folder=$1
          shift
          for name; do
            until [ -e "$folder/$name" ] || [ ! -x "$folder" ]; do sleep 2 & wait; done
            folder=$folder/$name
          done
        - wait-for-folder
        - /claim
      args: [runs, a]
      volumeMounts: [{name: tbpd, readOnly: true, mountPath: /claim}]
  containers:
    - <<: &server
        name: tensorboard
        image: tensorflow/tensorflow:2.5.1
        imagePullPolicy: IfNotPresent
        command: [/usr/local/bin/tensorboard]
        workingDir: /
        ports: [{containerPort: 6006}]
        readinessProbe: {tcpSocket: {port: 6006}, periodSeconds: 5}
      args: [--logdir=/tensorboard_logs/, --bind_all]
      volumeMounts: [{name: tbpd, readOnly: true, mountPath: /tensorboard_logs/, subPath: runs/a}]
  volumes: [{name: tbpd, persistentVolumeClaim: {claimName: data}}]
/logs:
  restartPolicy: Always
  containers:
    - <<: *server
      args: [--logdir=/logs, --bind_all]
      volumeMounts: [{name: tbpd, readOnly: true, mountPath: /logs}]
  volumes: [{name: tbpd, persistentVolumeClaim: {claimName: tb-volume}}]
gs://bucket/runs:
  restartPolicy: Always
  containers:
    - <<: *server
      args: ["--logdir=gs://bucket/runs", --bind_all]
      envFrom: [{secretRef: {name: minio, optional: true}}]
      volumeMounts: [{name: gcp-creds, readOnly: true, mountPath: /secret/gcp}]
  volumes: [{name: gcp-creds, secret: {secretName: user-gcp-sa, optional: true}}]
s3://bucket/$(KEY):
  restartPolicy: Always
  containers:
    - <<: *server
      args: ["--logdir=s3://bucket/$$(KEY)", --bind_all]
      envFrom: [{secretRef: {name: minio, optional: true}}]
