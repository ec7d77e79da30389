# Generated from deploy/chart by `make generate`.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: nginx-installer.v0.1.0
  annotations:
    capabilities: Basic Install
    categories: Networking
    containerImage: localhost:5000/nginx-installer:0.1.0
    alm-examples: '[{"apiVersion": "nginxinstaller.dev/v1", "kind": "NginxInstaller", "metadata": {"name": "shop"}, "spec": {"replicas": 2, "service": {"type": "NodePort", "nodePort": 30080}}}, {"apiVersion":
      "nginxinstaller.dev/v1", "kind": "NginxBackup", "metadata": {"name": "shop"}, "spec": {"site": "shop", "schedule": "0 3 * * *", "repository": {"s3": {"bucket": "backups", "prefix": "shop", "endpoint":
      "https://s3.example.com"}, "secretName": "backup-login"}, "keep": {"last": 3, "daily": 7, "monthly": 6}, "dumps": [{"name": "db", "image": "postgres:17", "command": ["pg_dump", "--format=custom"],
      "envFrom": [{"secretRef": {"name": "database"}}]}]}}, {"apiVersion": "nginxinstaller.dev/v1", "kind": "NginxRestore", "metadata": {"name": "shop"}, "spec": {"repository": {"s3": {"bucket": "backups",
      "prefix": "shop", "endpoint": "https://s3.example.com"}, "secretName": "backup-login"}, "dumps": [{"name": "db", "image": "postgres:17", "command": ["pg_restore", "--single-transaction", "--dbname=shop"],
      "envFrom": [{"secretRef": {"name": "database"}}]}]}}, {"apiVersion": "nginxinstaller.dev/v1", "kind": "NginxPreview", "metadata": {"name": "shop-pr-42"}, "spec": {"site": "shop", "label": "pr-42",
      "content": {"files": {"index.html": "<h1>A new front page</h1>"}}}}]'
spec:
  displayName: nginx-installer
  description: Installs nginx, keeps it as specified, and removes it when deleted.
  version: 0.1.0
  maturity: alpha
  minKubeVersion: 1.31.0
  provider:
    name: nginx-installer
  installModes:
  - type: OwnNamespace
    supported: false
  - type: SingleNamespace
    supported: false
  - type: MultiNamespace
    supported: false
  - type: AllNamespaces
    supported: true
  customresourcedefinitions:
    owned:
    - name: nginxinstallers.nginxinstaller.dev
      version: v1
      kind: NginxInstaller
      displayName: NginxInstaller
      description: Installs nginx, keeps it as specified, and removes it when deleted.
    - name: nginxbackups.nginxinstaller.dev
      version: v1
      kind: NginxBackup
      displayName: NginxBackup
      description: Saves a site to S3, with what it refers to, its claims' files and its dumps.
    - name: nginxrestores.nginxinstaller.dev
      version: v1
      kind: NginxRestore
      displayName: NginxRestore
      description: Creates a site from a snapshot, once, and overwrites nothing.
    - name: nginxpreviews.nginxinstaller.dev
      version: v1
      kind: NginxPreview
      displayName: NginxPreview
      description: Runs a site's current spec with other content, under a host of its own.
  install:
    strategy: deployment
    spec:
      clusterPermissions:
      - serviceAccountName: nginx-installer
        rules:
        - apiGroups:
          - nginxinstaller.dev
          resources:
          - nginxinstallers
          - nginxbackups
          - nginxrestores
          - nginxpreviews
          verbs:
          - get
          - list
          - watch
          - patch
        - apiGroups:
          - nginxinstaller.dev
          resources:
          - nginxinstallers
          verbs:
          - create
          - delete
        - apiGroups:
          - nginxinstaller.dev
          resources:
          - nginxpreviews
          verbs:
          - delete
        - apiGroups:
          - nginxinstaller.dev
          resources:
          - nginxinstallers/status
          - nginxbackups/status
          - nginxrestores/status
          - nginxpreviews/status
          verbs:
          - patch
        - apiGroups:
          - nginxinstaller.dev
          resources:
          - nginxinstallers/finalizers
          - nginxbackups/finalizers
          - nginxrestores/finalizers
          - nginxpreviews/finalizers
          verbs:
          - update
        - apiGroups:
          - apiextensions.k8s.io
          resources:
          - customresourcedefinitions
          resourceNames:
          - nginxinstallers.nginxinstaller.dev
          verbs:
          - list
        - apiGroups:
          - ''
          resources:
          - nodes
          verbs:
          - get
        - apiGroups:
          - networking.k8s.io
          resources:
          - ingressclasses
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - ''
          resources:
          - configmaps
          - secrets
          - services
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - apps
          resources:
          - deployments
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - rbac.authorization.k8s.io
          resources:
          - rolebindings
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - networking.k8s.io
          resources:
          - ingresses
          - networkpolicies
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - gateway.networking.k8s.io
          resources:
          - httproutes
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - autoscaling
          resources:
          - horizontalpodautoscalers
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - monitoring.coreos.com
          resources:
          - podmonitors
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - apps
          resources:
          - controllerrevisions
          verbs:
          - get
          - list
          - create
          - patch
          - delete
        - apiGroups:
          - ''
          resources:
          - pods
          verbs:
          - create
          - patch
          - delete
        - apiGroups:
          - ''
          resources:
          - pods/log
          verbs:
          - get
        - apiGroups:
          - batch
          resources:
          - cronjobs
          - jobs
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - ''
          resources:
          - persistentvolumeclaims
          verbs:
          - get
        - apiGroups:
          - rbac.authorization.k8s.io
          resources:
          - clusterroles
          resourceNames:
          - edit
          verbs:
          - bind
        - apiGroups:
          - ''
          resources:
          - serviceaccounts
          resourceNames:
          - nginx-installer-helm
          verbs:
          - impersonate
        - apiGroups:
          - ''
          resources:
          - persistentvolumeclaims
          - pods
          - replicationcontrollers
          - serviceaccounts
          verbs:
          - list
          - watch
        - apiGroups:
          - apps
          resources:
          - daemonsets
          - replicasets
          - statefulsets
          verbs:
          - list
          - watch
        - apiGroups:
          - rbac.authorization.k8s.io
          resources:
          - roles
          verbs:
          - list
          - watch
        - apiGroups:
          - ''
          resources:
          - events
          verbs:
          - create
          - list
      permissions:
      - serviceAccountName: nginx-installer
        rules:
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - get
          - create
          - patch
      deployments:
      - name: nginx-installer
        spec:
          replicas: 2
          selector:
            matchLabels:
              app.kubernetes.io/name: nginx-installer
              app.kubernetes.io/instance: nginx-installer
          template:
            metadata:
              labels:
                app.kubernetes.io/name: nginx-installer
                app.kubernetes.io/instance: nginx-installer
                app.kubernetes.io/version: 0.1.0
              annotations:
                cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'
            spec:
              serviceAccountName: nginx-installer
              enableServiceLinks: false
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              tolerations:
              - effect: NoSchedule
                key: node-role.kubernetes.io/control-plane
                operator: Exists
              topologySpreadConstraints:
              - topologyKey: kubernetes.io/hostname
                maxSkew: 1
                whenUnsatisfiable: ScheduleAnyway
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: nginx-installer
                    app.kubernetes.io/instance: nginx-installer
              containers:
              - name: operator
                image: localhost:5000/nginx-installer:0.1.0
                imagePullPolicy: IfNotPresent
                args:
                - run
                - --listen=:8080
                - --leader-elect
                - --lease-name=nginx-installer
                - --log-format=text
                - --updates-at-once=5
                ports:
                - name: metrics
                  containerPort: 8080
                startupProbe:
                  httpGet:
                    path: /healthz
                    port: metrics
                  periodSeconds: 1
                  failureThreshold: 120
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: metrics
                  periodSeconds: 2
                  timeoutSeconds: 5
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: metrics
                  periodSeconds: 20
                  timeoutSeconds: 10
                resources:
                  limits:
                    memory: 1Gi
                  requests:
                    cpu: 50m
                    memory: 128Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities:
                    drop:
                    - ALL
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                - name: tmp
                  mountPath: /tmp
              volumes:
              - name: tmp
                emptyDir: {}
