# For the preflight guide: a CloneSet with PVC reuse off, and a budget that needs all its pods.
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels:
      app: web
  scaleStrategy:
    disablePVCReuse: true
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - name: app
        image: shop:1
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests:
          storage: 1Gi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  minAvailable: 3
  selector:
    matchLabels:
      app: web
