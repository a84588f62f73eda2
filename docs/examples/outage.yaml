# FOR THE SANDBOX ONLY: these take the names of kruise-manager's webhook configurations.
# Nobody serves them, so they block pod writes in namespace shop, as an outage of the manager does.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: kruise-mutating-webhook-configuration
webhooks:
- name: mpod.kb.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    service: {namespace: kruise-system, name: kruise-webhook-service}
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: shop}
  rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: kruise-validating-webhook-configuration
webhooks:
- name: vpod.kb.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    service: {namespace: kruise-system, name: kruise-webhook-service}
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: shop}
  rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE, DELETE]}
