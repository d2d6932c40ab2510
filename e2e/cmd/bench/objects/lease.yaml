# A controller that finds its lease held only serves its webhooks.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: default, name: NAME}
spec: {holderIdentity: someone-else, leaseDurationSeconds: 3600}
