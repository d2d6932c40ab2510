workspace:
  metadata: {namespace: team, name: lab}
  spec:
    podTemplate:
      options: {imageConfig: image, podConfig: pod}
      podMetadata:
        labels: {both: workspace, statefulset: forged}
        annotations: {both: workspace, text: '{{ httpPathPrefix "web" }}'}
      volumes:
        home: home
        data:
          - {pvcName: on-home, mountPath: /home/user}
          - {pvcName: data, mountPath: /data, readOnly: true}
          - {pvcName: displaces, mountPath: /etc/policy}
        secrets:
          - {secretName: on-data, mountPath: /data}
          - {secretName: token, mountPath: /token, defaultMode: 0}
kind:
  spec:
    podTemplate:
      podMetadata:
        labels: {both: kind, tier: ide}
        annotations: {both: kind, note: kind}
      volumeMounts: {home: /home/user}
      ports: [{id: web}, {id: api}, {id: unserved}]
      extraEnv:
        - {name: PREFIX, value: ' {{ httpPathPrefix "web" }} '}
        - {name: UNSERVED, value: '{{ httpPathPrefix "unserved" }}'}
        - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
      extraVolumes:
        - {name: policy, configMap: {name: policy}}
        - {name: home-volume, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory}}
      extraVolumeMounts:
        - {name: policy, mountPath: /etc/policy}
        - {name: missing, mountPath: /missing}
        - {name: shm, mountPath: /dev/shm}
        - {name: home-volume, mountPath: /again, subPath: part}
      securityContext: {fsGroup: 100}
      containerSecurityContext: {runAsNonRoot: true}
      probes:
        startupProbe: {tcpSocket: {port: 1}}
        livenessProbe: {tcpSocket: {port: 2}}
        readinessProbe: {httpGet: {port: 3, path: '{{ httpPathPrefix "web" }}'}}
      options:
        imageConfig:
          values:
            - {id: newer, spec: {image: lab:2}}
            - {id: image, redirect: {to: newer}, spec: {image: lab:1, ports: [{id: api, port: 9000}, {id: web, port: 8888}]}}
        podConfig:
          values:
            - id: pod
              spawner: {labels: [{key: not-for, value: the-pod}]}
              spec:
                nodeSelector: {pool: gpu}
                tolerations: [{key: gpu, operator: Exists}]
                affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}
                resources: {limits: {cpu: 500m}}
