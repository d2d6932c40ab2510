metadata:
  labels: {both: workspace, tier: ide, statefulset: lab, notebooks.kubeflow.org/workspace-name: lab}
  annotations: {both: workspace, note: kind, text: '{{ httpPathPrefix "web" }}'}
spec:
  serviceAccountName: ws-lab
  securityContext: {fsGroup: 100}
  nodeSelector: {pool: gpu}
  tolerations: [{key: gpu, operator: Exists}]
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}
  volumes:
    - {name: home-volume, persistentVolumeClaim: {claimName: home}}
    - {name: data-volume-1, persistentVolumeClaim: {claimName: data, readOnly: true}}
    - {name: data-volume-2, persistentVolumeClaim: {claimName: displaces}}
    - {name: secret-volume-1, secret: {secretName: token, defaultMode: 0}}
    - {name: policy, configMap: {name: policy}}
    - {name: shm, emptyDir: {medium: Memory}}
  containers:
    - name: main
      image: lab:1
      imagePullPolicy: IfNotPresent
      ports:
        - {name: http-9000, containerPort: 9000, protocol: TCP}
        - {name: http-8888, containerPort: 8888, protocol: TCP}
      env:
        - {name: PREFIX, value: " /workspace/connect/team/lab/web/ "}
        - {name: UNSERVED}
        - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
      resources: {limits: {cpu: 500m}}
      volumeMounts:
        - {name: home-volume, mountPath: /home/user}
        - {name: data-volume-1, mountPath: /data, readOnly: true}
        - {name: data-volume-2, mountPath: /etc/policy}
        - {name: secret-volume-1, mountPath: /token}
        - {name: shm, mountPath: /dev/shm}
        - {name: home-volume, mountPath: /again, subPath: part}
      securityContext: {runAsNonRoot: true}
      startupProbe: {tcpSocket: {port: 1}}
      livenessProbe: {tcpSocket: {port: 2}}
      readinessProbe: {httpGet: {port: 3, path: '{{ httpPathPrefix "web" }}'}}
