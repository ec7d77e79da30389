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
    resources: [configmaps, secrets, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors]
    verbs: [get, list, watch, create, patch, delete]
  # A Helm release acts as one account name, bound to the edit role in its own namespace.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [edit]
    verbs: [bind]
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [nginx-installer-helm]
    verbs: [impersonate]
  # A release's other objects are only watched. The release's own identity heals them.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, pods, replicationcontrollers, serviceaccounts]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles]
    verbs: [list, watch]
  {{- range .Values.extraKinds }}
  - apiGroups: [{{ splitList "." . | rest | join "." | quote }}]
    resources: [{{ splitList "." . | first | quote }}]
    verbs: [list, watch]
  {{- end }}
  # The kubelet's Events tell why a pod is not ready.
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
