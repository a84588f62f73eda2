# The least that `reconcile` needs to run every kind in one namespace. Replace `shop` with yours.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubectl-kruise
  namespace: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kubectl-kruise
  namespace: shop
rules:
- apiGroups: [apps.kruise.io]
  resources: [clonesets, statefulsets, daemonsets]
  verbs: [get, list, watch, patch]
- apiGroups: [apps.kruise.io]
  resources: [clonesets/status, statefulsets/status, daemonsets/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [pods, persistentvolumeclaims]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods/status, pods/resize]
  verbs: [patch]
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
# Without this, pods that get new PVCs are created one at a time.
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [list]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [kubectl-kruise]
  verbs: [get, update]
# Only where the OwnerReferencesPermissionEnforcement admission plugin is on, as on OpenShift.
- apiGroups: ["", apps.kruise.io, rollouts.kruise.io]
  resources: [pods/finalizers, clonesets/finalizers, statefulsets/finalizers, daemonsets/finalizers, batchreleases/finalizers]
  verbs: [update]
# Only under the PodUnavailableBudgetUpdateGate.
- apiGroups: [policy.kruise.io]
  resources: [podunavailablebudgets]
  verbs: [get, list, watch]
- apiGroups: [policy.kruise.io]
  resources: [podunavailablebudgets/status]
  verbs: [patch]
# Only for BatchReleases, from here on.
- apiGroups: [rollouts.kruise.io]
  resources: [batchreleases]
  verbs: [get, list, watch, patch]
- apiGroups: [rollouts.kruise.io]
  resources: [batchreleases/status]
  verbs: [patch]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps, autoscaling]
  resources: [replicasets, statefulsets, horizontalpodautoscalers]
  verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kubectl-kruise
  namespace: shop
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kubectl-kruise}
subjects:
- {kind: ServiceAccount, name: kubectl-kruise, namespace: shop}
---
# Outside its namespace it only reads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-kruise-observer
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [kruise-manager, 71ddec2c.kruise.io]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [kruise-controller-manager, kruise-rollout-controller-manager]
  verbs: [get, list, watch]
# To tell that kruise-daemon is not installed. Without it, a pod whose env reads a changed label is never recreated.
- apiGroups: [apps]
  resources: [daemonsets]
  resourceNames: [kruise-daemon]
  verbs: [list]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames:
  - clonesets.apps.kruise.io
  - statefulsets.apps.kruise.io
  - daemonsets.apps.kruise.io
  - batchreleases.rollouts.kruise.io
  verbs: [get]
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-kruise-observer-shop
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubectl-kruise-observer}
subjects:
- {kind: ServiceAccount, name: kubectl-kruise, namespace: shop}
