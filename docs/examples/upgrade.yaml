apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata:
  name: edge
spec:
  replicas: 2
  selector:
    matchLabels: {app: edge}
  updateStrategy:
    type: InPlaceIfPossible
  template:
    metadata:
      labels: {app: edge}
    spec:
      hostNetwork: true
      containers:
        - name: proxy
          image: proxy:1
          ports:
            - containerPort: 8080
  volumeClaimTemplates:
    - metadata:
        name: cache
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
