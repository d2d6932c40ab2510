apiVersion: tensorboard.kubeflow.org/v1alpha1
kind: Tensorboard
metadata: {namespace: NAMESPACE, name: NAME}
spec: {logspath: s3://bucket/NAME}
