apiVersion: v1
kind: ServiceAccount
metadata:
  name: nginx-installer
  namespace: {{ .Release.Namespace }}
  labels: {{- include "nginx-installer.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nginx-installer
  labels: {{- include "nginx-installer.labels" . | nindent 4 }}
rules:
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers]
    verbs: [get, list, watch, patch]
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers/status]
    verbs: [patch]
  # For blockOwnerDeletion in the children's owner references.
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers/finalizers]
    verbs: [update]
  # The children.
  - apiGroups: [""]
    resources: [configmaps, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  # To find why a site is not Ready.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nginx-installer
  labels: {{- include "nginx-installer.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nginx-installer}
subjects:
  - kind: ServiceAccount
    name: nginx-installer
    namespace: {{ .Release.Namespace }}
