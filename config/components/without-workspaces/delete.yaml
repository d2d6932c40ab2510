# The patch's target chooses the objects, so this kind and name are not used.
apiVersion: v1
kind: Any
metadata:
  name: any
$patch: delete
