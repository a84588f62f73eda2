# One replica writes, and the other stands by for the Lease.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubectl-kruise
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: kubectl-kruise
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kubectl-kruise
    spec:
      serviceAccountName: kubectl-kruise
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: controller
        # No image is published. Build your own from the Dockerfile in this folder.
        image: example.invalid/kubectl-kruise
        command: [kubectl-kruise, reconcile, --log-format=json, "--listen=0.0.0.0:8080"]
        ports:
        - name: metrics
          containerPort: 8080
        livenessProbe:
          httpGet: {path: /healthz, port: metrics}
          timeoutSeconds: 10
        readinessProbe:
          httpGet: {path: /readyz, port: metrics}
          timeoutSeconds: 10
        resources:
          requests: {cpu: 100m, memory: 128Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
