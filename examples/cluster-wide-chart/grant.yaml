# For an admin to apply: an identity for a chart that makes cluster-wide objects, as ingress controllers do.
# Whoever can edit the namespace `ingress` can use these rights, so keep its users few.
apiVersion: v1
kind: ServiceAccount
metadata: {name: deployer, namespace: ingress}
---
# In its namespace, the release may do what an admin of the namespace may.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deployer, namespace: ingress}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects: [{kind: ServiceAccount, name: deployer, namespace: ingress}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: ingress-deployer}
rules:
  # The chart's cluster-wide objects.
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    verbs: [get, list, watch, create, patch, delete]
  # Nobody can grant what they don't hold, so the rules of the chart's own ClusterRole go here too.
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ingress-deployer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ingress-deployer}
subjects: [{kind: ServiceAccount, name: deployer, namespace: ingress}]
---
# The operator may act as this one account.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: impersonate-deployer, namespace: ingress}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [deployer]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: impersonate-deployer, namespace: ingress}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: impersonate-deployer}
subjects: [{kind: ServiceAccount, name: nginx-installer, namespace: nginx-installer}]
