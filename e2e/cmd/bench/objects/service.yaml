# A Notebook's Service without an address. Among 10,000 addresses, the API server hands out only ten more a second.
apiVersion: v1
kind: Service
metadata:
  namespace: NAMESPACE
  name: NAME
  ownerReferences: [{apiVersion: kubeflow.org/v1beta1, kind: Notebook, name: NAME, uid: UID, controller: true}]
spec:
  clusterIP: None
  selector: {statefulset: NAME}
  ports: [{name: http-NAME, port: 80, targetPort: 8888}]
