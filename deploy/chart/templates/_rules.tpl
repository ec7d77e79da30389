{{- define "nginx-installer.rules" }}
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers, nginxbackups, nginxrestores, nginxpreviews]
    verbs: [get, list, watch, patch]
  # A preview makes a site, and is deleted when it expires.
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers]
    verbs: [create, delete]
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxpreviews]
    verbs: [delete]
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers/status, nginxbackups/status, nginxrestores/status, nginxpreviews/status]
    verbs: [patch]
  # For blockOwnerDeletion in the children's owner references.
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers/finalizers, nginxbackups/finalizers, nginxrestores/finalizers, nginxpreviews/finalizers]
    verbs: [update]
  {{- if not .Values.namespaces }}
  # Whether a resource goes with its CRD, and so leaves its site running.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [nginxinstallers.nginxinstaller.dev]
    verbs: [list]
  # Whether a pod that is not ready is on a lost node.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  # Whether the class that a site's Ingress names exists.
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [get, list, watch]
  {{- end }}
  # The children.
  {{- include "nginx-installer.childRules" . }}
  # The revisions that can be pinned.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get, list, create, patch, delete]
  # A revision's pod on trial, and the pods whose log confirms a change in place or counts a canary's requests.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # The runs of backups and restores, and the claims that they save.
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  # A Helm release and a restore act as one account name, bound to the edit role in its own namespace.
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
{{- end }}
