apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shoal
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: shoal
