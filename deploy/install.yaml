# Generated from deploy/chart by `make generate`.
apiVersion: v1
kind: Namespace
metadata:
  name: nginx-installer
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: nginx-installer/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nginx-installer
  namespace: nginx-installer
  labels:
    app.kubernetes.io/name: nginx-installer
    app.kubernetes.io/instance: nginx-installer
    app.kubernetes.io/version: "0.1.0"
---
# Source: nginx-installer/templates/crd.yaml
# Generated from nginx_installer/spec and tools/crds by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nginxinstallers.nginxinstaller.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: nginxinstaller.dev
  scope: Namespaced
  names:
    kind: NginxInstaller
    listKind: NginxInstallerList
    plural: nginxinstallers
    singular: nginxinstaller
    shortNames:
    - ngi
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
        labelSelectorPath: .status.selector
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Attention
      type: string
      jsonPath: .status.attention
    - name: Available
      type: integer
      jsonPath: .status.availableReplicas
    - name: URL
      type: string
      jsonPath: .status.url
    - name: Node port
      type: integer
      jsonPath: .status.nodePort
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      priority: 1
      jsonPath: .status.conditions[?(@.type=="Ready")].message
    schema:
      openAPIV3Schema:
        description: Installs nginx, keeps it as specified, and removes it when deleted.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The site that should run. Every field is optional.
            default: {}
            type: object
            properties:
              replicas:
                description: Number of nginx pods. `kubectl scale` sets it. Ignored while `autoscaling` is set.
                type: integer
                format: int32
                minimum: 0
                maximum: 10000
                default: 1
              suspend:
                description: Stops changes and healing. Status is still reported, and deletion still works.
                type: boolean
                default: false
              image:
                description: The nginx image. Defaults to Docker Hub's `library/nginx:stable-alpine`.
                type: string
                maxLength: 512
                x-kubernetes-validations:
                - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                  message: must be an image reference, such as nginx:stable-alpine
              imagePullPolicy:
                description: When the kubelet pulls the image. Left out, Kubernetes chooses.
                type: string
                enum:
                - Always
                - IfNotPresent
                - Never
              imagePullSecrets:
                description: Secrets in this namespace with logins to image registries.
                type: array
                items:
                  type: object
                  required:
                  - name
                  properties:
                    name:
                      description: Name of the Secret.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                maxItems: 16
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              resources:
                description: Requests and limits of the nginx container. Left out, it requests 10m of CPU and 32Mi of memory.
                type: object
                properties:
                  requests:
                    description: What the scheduler reserves, by resource name.
                    type: object
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                      minimum: 0
                      maxLength: 32
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                    maxProperties: 8
                  limits:
                    description: The most that the container may use, by resource name.
                    type: object
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                      minimum: 0
                      maxLength: 32
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                    maxProperties: 8
                x-kubernetes-validations:
                - rule: '!has(self.requests) || !has(self.limits) || [''cpu'', ''memory''].all(r, !(r in self.requests) || !(r in self.limits) || !quantity(string(self.requests[r])).isGreaterThan(quantity(string(self.limits[r]))))'
                  message: a request must not be greater than its limit
              rollout:
                description: How a change goes out.
                type: object
                properties:
                  drainSeconds:
                    description: How long a stopping pod still takes new connections. Defaults to 5. Raise it for a load balancer that targets pods.
                    type: integer
                    format: int32
                    minimum: 0
                    maximum: 3600
                  checks:
                    description: Requests that a new revision must answer, in a pod of its own, before it gets traffic.
                    type: array
                    items:
                      type: object
                      required:
                      - path
                      properties:
                        path:
                          description: What to ask for, as in a URL, with any query.
                          type: string
                          maxLength: 1024
                          x-kubernetes-validations:
                          - rule: self.matches('^/[!-"$-~]*$')
                            message: must start with '/', with spaces, '#' and letters outside ASCII written as %XX
                        host:
                          description: The Host header, and the name asked for over TLS. Defaults to `localhost`.
                          type: string
                          maxLength: 253
                          pattern: ^[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?$
                        status:
                          description: The status code that must come. A redirect is not followed.
                          type: integer
                          format: int32
                          minimum: 200
                          maximum: 598
                          default: 200
                        bodyContains:
                          description: Text that the first 8 MiB of the body must have.
                          type: string
                          minLength: 1
                          maxLength: 1024
                          pattern: ^[^\x00]*$
                    maxItems: 16
                  promotion:
                    description: '`Manual` keeps a new revision behind the Service `NAME-preview` until `approve` names it.'
                    type: string
                    enum:
                    - Automatic
                    - Manual
                    default: Automatic
                  canary:
                    description: One pod of a new revision first shares the traffic, and is taken out if it gives more 5xx or 404 than the old pods.
                    type: object
                    properties:
                      duration:
                        description: For how long it shares the traffic.
                        type: string
                        maxLength: 16
                        pattern: ^([0-9]{1,5}[hms])+$
                        x-kubernetes-validations:
                        - rule: duration(self) >= duration('1s') && duration(self) <= duration('1h')
                          message: must be between 1s and 1h
                        default: 2m
                      minRequests:
                        description: How many requests it must have answered for the verdict `Passed`.
                        type: integer
                        format: int32
                        minimum: 1
                        default: 50
                      whenUnsure:
                        description: What happens if it had too little traffic. `Wait` holds the revision until `approve` names it.
                        type: string
                        enum:
                        - Promote
                        - Wait
                        default: Promote
                  approve:
                    description: The revision that may go out. It also overrules a canary's verdict. `nginx-installer promote` sets it.
                    type: string
                    maxLength: 10
                    x-kubernetes-validations:
                    - rule: self.matches('^[0-9a-f]{10}$')
                      message: must be the 10 characters of a revision, as status.history lists them
                  pin:
                    description: Serves this revision from the history, whatever the rest says. `nginx-installer rollback` sets it.
                    type: string
                    maxLength: 10
                    x-kubernetes-validations:
                    - rule: self.matches('^[0-9a-f]{10}$')
                      message: must be the 10 characters of a revision, as status.history lists them
                  pinMayOpen:
                    description: The pin that may serve although it lacks a guard or TLS. `nginx-installer rollback --open` sets it.
                    type: string
                    maxLength: 10
                    x-kubernetes-validations:
                    - rule: self.matches('^[0-9a-f]{10}$')
                      message: must be the 10 characters of a revision, as status.history lists them
                  historyLimit:
                    description: How many revisions that can be pinned are kept, besides the serving one.
                    type: integer
                    format: int32
                    minimum: 0
                    maximum: 20
                    default: 5
                  inPlace:
                    description: Changes the running pods wherever no new pod is needed.
                    type: boolean
                    default: false
                x-kubernetes-validations:
                - rule: '!has(self.approve) || self.promotion == ''Manual'' || has(self.canary) || (oldSelf.hasValue() && has(oldSelf.value().approve) && oldSelf.value().approve == self.approve)'
                  message: needs promotion Manual, or a canary
                  fieldPath: .approve
                  optionalOldSelf: true
              strategy:
                description: How pods are replaced. By default new pods start first and none becomes unavailable.
                type: object
                properties:
                  type:
                    description: '`Recreate` stops every old pod before a new one starts, so the site is down in between.'
                    type: string
                    enum:
                    - RollingUpdate
                    - Recreate
                    default: RollingUpdate
                  rollingUpdate:
                    description: The pace of a rolling update.
                    type: object
                    properties:
                      maxSurge:
                        description: Extra pods during an update, as a number or a percentage.
                        x-kubernetes-int-or-string: true
                        minimum: 0
                        maximum: 10000
                        maxLength: 4
                        pattern: ^(100|[1-9]?[0-9])%$
                        default: 25%
                      maxUnavailable:
                        description: Pods that may be missing during an update, as a number or a percentage.
                        x-kubernetes-int-or-string: true
                        minimum: 0
                        maximum: 10000
                        maxLength: 4
                        pattern: ^(100|[1-9]?[0-9])%$
                        default: 0
                    x-kubernetes-validations:
                    - rule: '!(string(self.maxSurge) in [''0'', ''0%''] && string(self.maxUnavailable) in [''0'', ''0%''])'
                      message: maxSurge and maxUnavailable can't both be 0
                x-kubernetes-validations:
                - rule: self.type == 'RollingUpdate' || !has(self.rollingUpdate)
                  message: needs type RollingUpdate
                  fieldPath: .rollingUpdate
              service:
                description: The Service in front of the pods. Left out, it is a ClusterIP on port 80.
                type: object
                properties:
                  type:
                    description: How the Service is exposed.
                    type: string
                    enum:
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                    default: ClusterIP
                  port:
                    description: The Service's port for plain HTTP.
                    type: integer
                    format: int32
                    minimum: 1
                    maximum: 65535
                    default: 80
                  nodePort:
                    description: The node port for plain HTTP. Left out, Kubernetes picks one.
                    type: integer
                    format: int32
                    minimum: 1
                    maximum: 65535
                  httpsPort:
                    description: The Service's port for TLS. It is exposed with `tls` or `config.httpsPort`.
                    type: integer
                    format: int32
                    minimum: 1
                    maximum: 65535
                    default: 443
                  httpsNodePort:
                    description: The node port for TLS. Left out, Kubernetes picks one.
                    type: integer
                    format: int32
                    minimum: 1
                    maximum: 65535
                  extraPorts:
                    description: More ports of the Service.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      - port
                      properties:
                        name:
                          description: Name of the port.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        port:
                          description: The Service's port.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 65535
                        targetPort:
                          description: The pod's port, by number or name. Defaults to `port`.
                          x-kubernetes-int-or-string: true
                          minimum: 1
                          maximum: 65535
                          maxLength: 15
                          pattern: ^([0-9]+-?)*[a-z](-?[a-z0-9])*$
                        protocol:
                          description: Protocol of the port.
                          type: string
                          enum:
                          - TCP
                          - UDP
                          - SCTP
                          default: TCP
                      x-kubernetes-validations:
                      - rule: '!(self.name in [''http'', ''https''])'
                        message: the names http and https are taken
                        fieldPath: .name
                    maxItems: 32
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.port == b.port && a.protocol == b.protocol))
                      message: each pair of port and protocol may appear once
                  labels:
                    description: Labels of the Service.
                    type: object
                    additionalProperties:
                      type: string
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                    nullable: true
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
                    - rule: self.all(key, !key.startsWith('nginxinstaller.dev/'))
                      message: keys under nginxinstaller.dev/ belong to the operator
                  annotations:
                    description: Annotations of the Service.
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
                  externalTrafficPolicy:
                    description: '`Local` keeps the client''s address, and answers only on nodes that run a pod. It is the default for a site that decides by address.'
                    type: string
                    enum:
                    - Cluster
                    - Local
                  loadBalancerClass:
                    description: Which load balancer implementation serves the Service. Kubernetes can't change it on a live load balancer.
                    type: string
                    minLength: 1
                    maxLength: 253
                  loadBalancerSourceRanges:
                    description: Client networks that the load balancer admits.
                    type: array
                    items:
                      type: string
                      maxLength: 43
                      x-kubernetes-validations:
                      - rule: isCIDR(self)
                        message: must be a network, such as 192.0.2.0/24
                    maxItems: 256
                  ipFamilyPolicy:
                    description: Whether the Service gets an address in both IP families.
                    type: string
                    enum:
                    - SingleStack
                    - PreferDualStack
                    - RequireDualStack
                  sessionAffinity:
                    description: '`ClientIP` sends each client to one pod.'
                    type: string
                    enum:
                    - None
                    - ClientIP
                  appProtocol:
                    description: What gateways speak to the port for plain HTTP, or empty for none. Defaults to `kubernetes.io/h2c` with a gRPC route and no `tls`.
                    type: string
                    maxLength: 317
                    pattern: ^(([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                x-kubernetes-validations:
                - rule: self.type != 'ClusterIP' || !has(self.nodePort)
                  message: needs type NodePort or LoadBalancer
                  fieldPath: .nodePort
                - rule: self.type != 'ClusterIP' || !has(self.httpsNodePort)
                  message: needs type NodePort or LoadBalancer
                  fieldPath: .httpsNodePort
                - rule: self.type != 'ClusterIP' || !has(self.externalTrafficPolicy)
                  message: needs type NodePort or LoadBalancer
                  fieldPath: .externalTrafficPolicy
                - rule: self.type == 'LoadBalancer' || !has(self.loadBalancerClass)
                  message: needs type LoadBalancer
                  fieldPath: .loadBalancerClass
                - rule: self.type == 'LoadBalancer' || !has(self.loadBalancerSourceRanges)
                  message: needs type LoadBalancer
                  fieldPath: .loadBalancerSourceRanges
                - rule: '!has(self.extraPorts) || self.extraPorts.all(p, p.port != self.port || p.protocol != ''TCP'')'
                  message: a TCP port must differ from service.port
                  fieldPath: .extraPorts
              content:
                description: What is served from `/usr/share/nginx/html`. With no source, the image's own files.
                type: object
                properties:
                  files:
                    description: Text files by path, such as `css/site.css`. Together at most 1 MiB.
                    type: object
                    additionalProperties:
                      type: string
                    maxProperties: 1000
                    x-kubernetes-validations:
                    - rule: self.all(path, !path.matches('^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'))
                      message: a file's path must be relative, with no empty, '.' or '..' segment
                  configMap:
                    description: Files from a ConfigMap, binary data included.
                    type: object
                    required:
                    - name
                    properties:
                      name:
                        description: Name of the ConfigMap.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      items:
                        description: Which keys become which files. Left out, each key is a file of that name.
                        type: array
                        items:
                          type: object
                          required:
                          - key
                          - path
                          properties:
                            key:
                              description: The key.
                              type: string
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                            path:
                              description: The file's relative path.
                              type: string
                              maxLength: 255
                              x-kubernetes-validations:
                              - rule: '!self.matches(''^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'')'
                                message: must be relative, with no empty, '.' or '..' segment
                        maxItems: 1000
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - path
                  persistentVolumeClaim:
                    description: Files from a claim, mounted read-only.
                    type: object
                    required:
                    - claimName
                    properties:
                      claimName:
                        description: Name of the claim.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      subPath:
                        description: The folder in it to serve.
                        type: string
                        maxLength: 255
                        x-kubernetes-validations:
                        - rule: '!self.matches(''^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'')'
                          message: must be relative, with no empty, '.' or '..' segment
                  image:
                    description: Files copied out of another image, which must have `cp` unless `copyWith` is set.
                    type: object
                    required:
                    - reference
                    properties:
                      reference:
                        description: The image.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                        - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                          message: must be an image reference, such as nginx:stable-alpine
                      path:
                        description: The folder in it to serve.
                        type: string
                        maxLength: 255
                        pattern: ^/[^[:cntrl:]]+$
                        default: /usr/share/nginx/html
                      copyWith:
                        description: For an image with no `cp`, an image with a static BusyBox that lends it one, such as Docker Hub's `library/busybox:musl`.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                        - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                          message: must be an image reference, such as nginx:stable-alpine
                  archive:
                    description: Files from a `.tar.gz` or `.zip` that each pod downloads when it starts.
                    type: object
                    required:
                    - url
                    - sha256
                    properties:
                      url:
                        description: Address of the archive.
                        type: string
                        maxLength: 2048
                        x-kubernetes-validations:
                        - rule: self.matches('^https?://[A-Za-z0-9\\[][^@/?# ]*/[[:graph:]]*$')
                          message: must be an http or https address, with any login in secretName
                      sha256:
                        description: The archive's checksum, so that every pod gets the same files.
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                        - rule: self.matches('^[0-9a-fA-F]{64}$')
                          message: must be the 64 characters that sha256sum prints
                      path:
                        description: The folder in the archive to serve.
                        type: string
                        maxLength: 255
                        x-kubernetes-validations:
                        - rule: '!self.matches(''^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'')'
                          message: must be relative, with no empty, '.' or '..' segment
                      secretName:
                        description: A Secret with `username` and `password` or with `token`, and `ca.crt` for a private CA.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      image:
                        description: An image with Python 3.12 or later. Defaults to Docker Hub's `library/python:3.13-slim`.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                        - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                          message: must be an image reference, such as nginx:stable-alpine
                      resources:
                        description: Requests and limits of the container that downloads.
                        type: object
                        properties:
                          requests:
                            description: What the scheduler reserves, by resource name.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                            maxProperties: 8
                          limits:
                            description: The most that the container may use, by resource name.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                            maxProperties: 8
                        x-kubernetes-validations:
                        - rule: '!has(self.requests) || !has(self.limits) || [''cpu'', ''memory''].all(r, !(r in self.requests) || !(r in self.limits) || !quantity(string(self.requests[r])).isGreaterThan(quantity(string(self.limits[r]))))'
                          message: a request must not be greater than its limit
                  git:
                    description: Files from a git repository, with its submodules and LFS files.
                    type: object
                    required:
                    - url
                    properties:
                      url:
                        description: Address of the repository.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                        - rule: self.matches('^((https?|git)://[A-Za-z0-9\\[][^@/ ]*/|ssh://[A-Za-z0-9_][^/ ]*/|[A-Za-z0-9_][-\\w.]*@[A-Za-z0-9][-\\w.]*:)[[:graph:]]+$')
                          message: must be an http, https, git or ssh address, with any login in secretName
                      ref:
                        description: A branch, a tag or a full commit hash.
                        type: string
                        maxLength: 255
                        pattern: ^[^-+:*?\[\\^~ [:cntrl:]][^:*?\[\\^~ [:cntrl:]]*$
                        default: HEAD
                      path:
                        description: The folder in the repository to serve.
                        type: string
                        maxLength: 255
                        x-kubernetes-validations:
                        - rule: '!self.matches(''^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'')'
                          message: must be relative, with no empty, '.' or '..' segment
                      secretName:
                        description: A Secret with `username` and `password`, `ca.crt`, or `ssh-privatekey` and `known_hosts`.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      interval:
                        description: How often the ref is fetched.
                        type: string
                        maxLength: 16
                        pattern: ^([0-9]{1,5}[hms])+$
                        x-kubernetes-validations:
                        - rule: duration(self) >= duration('1s') && duration(self) <= duration('24h')
                          message: must be between 1s and 24h
                        default: 60s
                      image:
                        description: An image with git and a shell. Defaults to Docker Hub's `alpine/git:v2.49.1`.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                        - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                          message: must be an image reference, such as nginx:stable-alpine
                      resources:
                        description: Requests and limits of the git containers.
                        type: object
                        properties:
                          requests:
                            description: What the scheduler reserves, by resource name.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                            maxProperties: 8
                          limits:
                            description: The most that the container may use, by resource name.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                            maxProperties: 8
                        x-kubernetes-validations:
                        - rule: '!has(self.requests) || !has(self.limits) || [''cpu'', ''memory''].all(r, !(r in self.requests) || !(r in self.limits) || !quantity(string(self.requests[r])).isGreaterThan(quantity(string(self.limits[r]))))'
                          message: a request must not be greater than its limit
                      pinCommits:
                        description: The operator follows the ref, and each commit is a revision. With `false` and no `assets`, each pod follows the ref by itself.
                        type: boolean
                        default: true
                  assets:
                    description: Prefixes of files whose names change with their content. They are cached for a year, and the previous revision's stay available.
                    type: array
                    items:
                      type: string
                      maxLength: 255
                      x-kubernetes-validations:
                      - rule: self.matches('^(/[^/.*[:cntrl:]][^/*[:cntrl:]]*)+/?$')
                        message: must be a folder such as /assets, with no '*' and no name that is empty or starts with '.'
                    maxItems: 16
                    x-kubernetes-list-type: set
                  spa:
                    description: Answers unknown pages with `index.html`, for a single-page app. A missing script, style, image or font is 404.
                    type: boolean
                    default: false
                  cleanUrls:
                    description: Serves `/about` from `about.html`.
                    type: boolean
                    default: false
                  types:
                    description: 'Media types by extension, such as `gmi: text/gemini`. They add to the built-in ones, and win over them.'
                    type: object
                    additionalProperties:
                      type: string
                      maxLength: 200
                      pattern: ^[A-Za-z0-9][-A-Za-z0-9!#&^_.+]*/[A-Za-z0-9][-A-Za-z0-9!#&^_.+]*(; ?[-A-Za-z0-9]+=[-A-Za-z0-9_.+]+)*$
                    maxProperties: 200
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^[-A-Za-z0-9_+]{1,32}$'))
                      message: a key is the part of a file's name after its last dot, such as gmi, of at most 32 characters
                  allowNoIndex:
                    description: Lets content go out that has lost its `index.html`, and does not report a missing one.
                    type: boolean
                    default: false
                  rules:
                    description: Obeys the files `_redirects` and `_headers` at the content's top, in Netlify's dialect.
                    type: boolean
                    default: false
                x-kubernetes-validations:
                - rule: '!self.rules || !(has(self.persistentVolumeClaim) || (has(self.git) && !self.git.pinCommits && !has(self.assets)))'
                  message: needs files that can't change under a pod, so no claim, and git only with pinCommits
                  fieldPath: .rules
                - rule: '[has(self.files), has(self.configMap), has(self.persistentVolumeClaim), has(self.image), has(self.archive), has(self.git)].filter(given, given).size() <= 1'
                  message: only one of files, configMap, persistentVolumeClaim, image, archive and git may be set
              routes:
                description: What happens under a path. Paths match on whole segments, and the longest wins. With no action, content is served.
                type: array
                items:
                  type: object
                  required:
                  - path
                  properties:
                    path:
                      description: The prefix, as decoded text.
                      type: string
                      maxLength: 160
                      x-kubernetes-validations:
                      - rule: self.startsWith('/') && !self.matches('//|/[.][.]?(/|$)|[?#[:cntrl:]]')
                        message: must start with '/', and have no query and no empty, '.' or '..' segment
                    exact:
                      description: Covers this path alone, with or without a last slash, and none under it.
                      type: boolean
                      default: false
                    listing:
                      description: A folder with no index shows its files. Longer routes do not inherit this.
                      type: boolean
                      default: false
                    spa:
                      description: Answers unknown pages under this path with its own `index.html`.
                      type: boolean
                      default: false
                    proxy:
                      description: Passes requests on.
                      type: object
                      properties:
                        service:
                          description: A Service in this namespace.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        port:
                          description: The Service's port, by number or name. Defaults to 80.
                          x-kubernetes-int-or-string: true
                          minimum: 1
                          maximum: 65535
                          maxLength: 15
                          pattern: ^([0-9]+-?)*[a-z](-?[a-z0-9])*$
                        url:
                          description: Another address. Its path goes before the request's, and https is verified.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                          - rule: self.matches('^https?://([A-Za-z0-9][-\\w.]*|\\[[0-9a-fA-F:]+\\])(:[0-9]{1,5})?(/[^?#[:cntrl:]]*)?$')
                            message: must be an http or https address with no login or query
                        stripPrefix:
                          description: Removes the route's path from the request.
                          type: boolean
                          default: false
                        grpc:
                          description: Speaks gRPC to the backend, with streams in both directions.
                          type: boolean
                          default: false
                        timeout:
                          description: How long the backend may take between two reads or writes. Defaults to 60s.
                          type: string
                          maxLength: 16
                          pattern: ^([0-9]{1,5}[hms])+$
                          x-kubernetes-validations:
                          - rule: duration(self) >= duration('1s') && duration(self) <= duration('24h')
                            message: must be between 1s and 24h
                        maxBodySize:
                          description: The largest request body, or 0 for any size. Defaults to 100Mi, and for gRPC to any size.
                          x-kubernetes-int-or-string: true
                          minimum: 0
                          maxLength: 12
                          pattern: ^[0-9]{1,6}(\.[0-9]{1,3})?([KMGT]i|[kMGT])$|^[0-9]{1,12}$
                        streaming:
                          description: Buffers neither the request nor the response.
                          type: boolean
                          default: false
                        hostHeader:
                          description: Whose name the backend gets as Host. A mesh or an outside host needs `Upstream`.
                          type: string
                          enum:
                          - Client
                          - Upstream
                          default: Client
                        requestHeaders:
                          description: Headers that the backend gets in place of the client's. An empty value removes one.
                          type: object
                          additionalProperties:
                            type: string
                            maxLength: 3000
                            pattern: ^[^[:cntrl:]]*$
                          maxProperties: 32
                          x-kubernetes-validations:
                          - rule: self.all(name, name.matches('^[-A-Za-z0-9_.]{1,100}$'))
                            message: a header's name may hold up to 100 letters, digits, '-', '_' and '.'
                        cache:
                          description: Keeps answers in each pod. Requests with a cookie or a login go past it.
                          type: object
                          properties:
                            ttl:
                              description: How long to keep an answer that does not say so itself. Left out, it is not kept.
                              type: string
                              maxLength: 16
                              pattern: ^([0-9]{1,5}[hms])+$
                              x-kubernetes-validations:
                              - rule: duration(self) >= duration('1s') && duration(self) <= duration('24h')
                                message: must be between 1s and 24h
                            serveStale:
                              description: Serves an expired answer while the backend is down or fails.
                              type: boolean
                              default: false
                            maxSize:
                              description: The disk space that it may take in each pod.
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maxLength: 12
                              pattern: ^[0-9]{1,6}(\.[0-9]{1,3})?([KMGT]i|[kMGT])$|^[0-9]{1,12}$
                              default: 256Mi
                      x-kubernetes-validations:
                      - rule: '!has(self.cache) || !(self.grpc || self.streaming)'
                        message: can't be used with grpc or streaming
                        fieldPath: .cache
                      - rule: '!(self.grpc && self.stripPrefix)'
                        message: can't be used with grpc, whose paths name the method
                        fieldPath: .stripPrefix
                      - rule: has(self.service) != has(self.url)
                        message: needs either service or url
                      - rule: has(self.service) || !has(self.port)
                        message: goes with service; a url has its own
                        fieldPath: .port
                    redirect:
                      description: Sends clients elsewhere. The rest of the path and the query are kept.
                      type: object
                      required:
                      - to
                      properties:
                        to:
                          description: A path, or a whole address.
                          type: string
                          maxLength: 512
                          pattern: ^(/|https?://[^/?#[:cntrl:]])[^[:cntrl:]]*$
                        code:
                          description: The status code.
                          type: integer
                          format: int32
                          enum:
                          - 301
                          - 302
                          - 303
                          - 307
                          - 308
                          default: 302
                    respond:
                      description: Answers with a fixed response.
                      type: object
                      properties:
                        code:
                          description: The status code.
                          type: integer
                          format: int32
                          minimum: 200
                          maximum: 599
                          default: 200
                        body:
                          description: Plain text, unless `responseHeaders` has a Content-Type.
                          type: string
                          maxLength: 16384
                      x-kubernetes-validations:
                      - rule: '!(self.code in [301, 302, 303, 307, 308])'
                        message: is a redirect; use redirect
                        fieldPath: .code
                      - rule: '!(self.code in [204, 304]) || !has(self.body)'
                        message: can't be sent with this code
                        fieldPath: .body
                    basicAuth:
                      description: Asks for a password, here and on longer routes.
                      type: object
                      required:
                      - secretName
                      properties:
                        secretName:
                          description: A Secret with an htpasswd file under the key `auth`.
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        forward:
                          description: Whether backends get the Authorization header.
                          type: boolean
                          default: true
                    allowFrom:
                      description: The only clients that are admitted, here and on longer routes. Others get 403.
                      type: array
                      items:
                        type: string
                        maxLength: 43
                        x-kubernetes-validations:
                        - rule: isCIDR(self) || isIP(self)
                          message: must be an address or a network, such as 192.0.2.0/24
                      minItems: 1
                      maxItems: 1024
                    forwardAuth:
                      description: Asks a service whether to admit each request, here and on longer routes.
                      type: object
                      required:
                      - url
                      properties:
                        url:
                          description: It gets the request's headers, and admits with 200 to 208. A bare name is a Service.
                          type: string
                          maxLength: 512
                          x-kubernetes-validations:
                          - rule: self.matches('^https?://[A-Za-z0-9\\[][-\\w.:\\]]*(/[^#[:cntrl:]]*)?$')
                            message: must be an http or https address with no login
                        signIn:
                          description: Where a browser is sent if the service answers 401, with the way back in `rd`.
                          type: string
                          maxLength: 512
                          pattern: ^(/|https?://[^/?#[:cntrl:]])[^#[:cntrl:]]*$
                        copyHeaders:
                          description: Headers of the service's answer that backends get. A client can't send them itself.
                          type: array
                          items:
                            type: string
                            maxLength: 100
                            pattern: ^[A-Za-z0-9][-A-Za-z0-9_]*$
                          maxItems: 16
                          x-kubernetes-list-type: set
                        hosts:
                          description: The names that the service may be told. Any other becomes the first. Defaults to those that the site declares.
                          type: array
                          items:
                            type: string
                            maxLength: 253
                            pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          minItems: 1
                          maxItems: 64
                          x-kubernetes-list-type: set
                    rateLimit:
                      description: Limits each client's requests in each pod, here and on longer routes. Others get 429.
                      type: object
                      required:
                      - perSecond
                      properties:
                        perSecond:
                          description: The lasting rate.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 1000000
                        burst:
                          description: How many more may come at once. Defaults to `perSecond`.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 1000000
                    public:
                      description: Lifts the `basicAuth`, `allowFrom`, `forwardAuth` and `rateLimit` of shorter routes, and the guards in their `config`.
                      type: boolean
                      default: false
                    cors:
                      description: Lets pages of other origins read the answers, here and on longer routes.
                      type: object
                      required:
                      - origins
                      properties:
                        origins:
                          description: Such as `https://app.example.com`, `https://*.example.com`, or `*` for all.
                          type: array
                          items:
                            type: string
                            maxLength: 253
                            pattern: ^(\*|[a-z][-+.a-z0-9]*://((\*\.)?[A-Za-z0-9][-A-Za-z0-9_.]*|\[[0-9a-f:]+\])(:[0-9]{1,5})?)$
                          minItems: 1
                          maxItems: 64
                        methods:
                          description: The methods that they may use besides GET, HEAD and POST, or `*` for all.
                          type: array
                          items:
                            type: string
                            maxLength: 32
                            pattern: ^(\*|[A-Z][-A-Z]*)$
                          maxItems: 16
                        headers:
                          description: The request headers that they may set, such as `Content-Type`, or `*` for all.
                          type: array
                          items:
                            type: string
                            maxLength: 100
                            pattern: ^(\*|[-A-Za-z0-9_.]+)$
                          maxItems: 64
                        credentials:
                          description: Whether they may send cookies and logins.
                          type: boolean
                          default: false
                      x-kubernetes-validations:
                      - rule: '!self.credentials || !(''*'' in self.origins)'
                        message: can't be used with the origin *, as any site could then act as your users
                        fieldPath: .credentials
                    responseHeaders:
                      description: Headers that are added to this route's responses. One that lets caches keep a response is left off errors.
                      type: object
                      additionalProperties:
                        type: string
                        minLength: 1
                        maxLength: 3000
                        pattern: ^[^[:cntrl:]]*$
                      maxProperties: 32
                      x-kubernetes-validations:
                      - rule: self.all(name, name.matches('^[-A-Za-z0-9_.]+$'))
                        message: a header's name may hold letters, digits, '-', '_' and '.'
                      - rule: self.all(name, size(name) <= 4000)
                        message: a header's name may have at most 4000 characters
                    config:
                      description: nginx directives for this route's location.
                      type: string
                      maxLength: 262144
                  x-kubernetes-validations:
                  - rule: '[has(self.proxy), has(self.redirect), has(self.respond)].filter(given, given).size() <= 1'
                    message: only one of proxy, redirect and respond may be set
                  - rule: '!self.spa || !(has(self.proxy) || has(self.redirect) || has(self.respond))'
                    message: can't be used with proxy, redirect or respond
                    fieldPath: .spa
                  - rule: '!self.listing || !(has(self.proxy) || has(self.redirect) || has(self.respond))'
                    message: can't be used with proxy, redirect or respond
                    fieldPath: .listing
                  - rule: '!(self.spa && self.exact)'
                    message: can't be used with exact, which leaves no page under the path
                    fieldPath: .spa
                maxItems: 128
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - path
              hosts:
                description: Names with a folder and routes of their own. Other names get the top-level routes.
                type: array
                items:
                  type: object
                  required:
                  - names
                  properties:
                    names:
                      description: Such as `docs.example.com` or `*.docs.example.com`. The most exact one wins.
                      type: array
                      items:
                        type: string
                        maxLength: 253
                        pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      minItems: 1
                      maxItems: 64
                      x-kubernetes-list-type: set
                    folder:
                      description: The folder of the content that it serves, and other hosts don't. Left out, the top.
                      type: string
                      maxLength: 255
                      x-kubernetes-validations:
                      - rule: '!self.matches(''^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'')'
                        message: must be relative, with no empty, '.' or '..' segment
                    spa:
                      description: Answers unknown pages with the folder's `index.html`.
                      type: boolean
                      default: false
                    routes:
                      description: As the top-level `routes`, none of which applies here.
                      type: array
                      items:
                        type: object
                        required:
                        - path
                        properties:
                          path:
                            description: The prefix, as decoded text.
                            type: string
                            maxLength: 160
                            x-kubernetes-validations:
                            - rule: self.startsWith('/') && !self.matches('//|/[.][.]?(/|$)|[?#[:cntrl:]]')
                              message: must start with '/', and have no query and no empty, '.' or '..' segment
                          exact:
                            description: Covers this path alone, with or without a last slash, and none under it.
                            type: boolean
                            default: false
                          listing:
                            description: A folder with no index shows its files. Longer routes do not inherit this.
                            type: boolean
                            default: false
                          spa:
                            description: Answers unknown pages under this path with its own `index.html`.
                            type: boolean
                            default: false
                          proxy:
                            description: Passes requests on.
                            type: object
                            properties:
                              service:
                                description: A Service in this namespace.
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              port:
                                description: The Service's port, by number or name. Defaults to 80.
                                x-kubernetes-int-or-string: true
                                minimum: 1
                                maximum: 65535
                                maxLength: 15
                                pattern: ^([0-9]+-?)*[a-z](-?[a-z0-9])*$
                              url:
                                description: Another address. Its path goes before the request's, and https is verified.
                                type: string
                                maxLength: 512
                                x-kubernetes-validations:
                                - rule: self.matches('^https?://([A-Za-z0-9][-\\w.]*|\\[[0-9a-fA-F:]+\\])(:[0-9]{1,5})?(/[^?#[:cntrl:]]*)?$')
                                  message: must be an http or https address with no login or query
                              stripPrefix:
                                description: Removes the route's path from the request.
                                type: boolean
                                default: false
                              grpc:
                                description: Speaks gRPC to the backend, with streams in both directions.
                                type: boolean
                                default: false
                              timeout:
                                description: How long the backend may take between two reads or writes. Defaults to 60s.
                                type: string
                                maxLength: 16
                                pattern: ^([0-9]{1,5}[hms])+$
                                x-kubernetes-validations:
                                - rule: duration(self) >= duration('1s') && duration(self) <= duration('24h')
                                  message: must be between 1s and 24h
                              maxBodySize:
                                description: The largest request body, or 0 for any size. Defaults to 100Mi, and for gRPC to any size.
                                x-kubernetes-int-or-string: true
                                minimum: 0
                                maxLength: 12
                                pattern: ^[0-9]{1,6}(\.[0-9]{1,3})?([KMGT]i|[kMGT])$|^[0-9]{1,12}$
                              streaming:
                                description: Buffers neither the request nor the response.
                                type: boolean
                                default: false
                              hostHeader:
                                description: Whose name the backend gets as Host. A mesh or an outside host needs `Upstream`.
                                type: string
                                enum:
                                - Client
                                - Upstream
                                default: Client
                              requestHeaders:
                                description: Headers that the backend gets in place of the client's. An empty value removes one.
                                type: object
                                additionalProperties:
                                  type: string
                                  maxLength: 3000
                                  pattern: ^[^[:cntrl:]]*$
                                maxProperties: 32
                                x-kubernetes-validations:
                                - rule: self.all(name, name.matches('^[-A-Za-z0-9_.]{1,100}$'))
                                  message: a header's name may hold up to 100 letters, digits, '-', '_' and '.'
                              cache:
                                description: Keeps answers in each pod. Requests with a cookie or a login go past it.
                                type: object
                                properties:
                                  ttl:
                                    description: How long to keep an answer that does not say so itself. Left out, it is not kept.
                                    type: string
                                    maxLength: 16
                                    pattern: ^([0-9]{1,5}[hms])+$
                                    x-kubernetes-validations:
                                    - rule: duration(self) >= duration('1s') && duration(self) <= duration('24h')
                                      message: must be between 1s and 24h
                                  serveStale:
                                    description: Serves an expired answer while the backend is down or fails.
                                    type: boolean
                                    default: false
                                  maxSize:
                                    description: The disk space that it may take in each pod.
                                    x-kubernetes-int-or-string: true
                                    minimum: 0
                                    maxLength: 12
                                    pattern: ^[0-9]{1,6}(\.[0-9]{1,3})?([KMGT]i|[kMGT])$|^[0-9]{1,12}$
                                    default: 256Mi
                            x-kubernetes-validations:
                            - rule: '!has(self.cache) || !(self.grpc || self.streaming)'
                              message: can't be used with grpc or streaming
                              fieldPath: .cache
                            - rule: '!(self.grpc && self.stripPrefix)'
                              message: can't be used with grpc, whose paths name the method
                              fieldPath: .stripPrefix
                            - rule: has(self.service) != has(self.url)
                              message: needs either service or url
                            - rule: has(self.service) || !has(self.port)
                              message: goes with service; a url has its own
                              fieldPath: .port
                          redirect:
                            description: Sends clients elsewhere. The rest of the path and the query are kept.
                            type: object
                            required:
                            - to
                            properties:
                              to:
                                description: A path, or a whole address.
                                type: string
                                maxLength: 512
                                pattern: ^(/|https?://[^/?#[:cntrl:]])[^[:cntrl:]]*$
                              code:
                                description: The status code.
                                type: integer
                                format: int32
                                enum:
                                - 301
                                - 302
                                - 303
                                - 307
                                - 308
                                default: 302
                          respond:
                            description: Answers with a fixed response.
                            type: object
                            properties:
                              code:
                                description: The status code.
                                type: integer
                                format: int32
                                minimum: 200
                                maximum: 599
                                default: 200
                              body:
                                description: Plain text, unless `responseHeaders` has a Content-Type.
                                type: string
                                maxLength: 16384
                            x-kubernetes-validations:
                            - rule: '!(self.code in [301, 302, 303, 307, 308])'
                              message: is a redirect; use redirect
                              fieldPath: .code
                            - rule: '!(self.code in [204, 304]) || !has(self.body)'
                              message: can't be sent with this code
                              fieldPath: .body
                          basicAuth:
                            description: Asks for a password, here and on longer routes.
                            type: object
                            required:
                            - secretName
                            properties:
                              secretName:
                                description: A Secret with an htpasswd file under the key `auth`.
                                type: string
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              forward:
                                description: Whether backends get the Authorization header.
                                type: boolean
                                default: true
                          allowFrom:
                            description: The only clients that are admitted, here and on longer routes. Others get 403.
                            type: array
                            items:
                              type: string
                              maxLength: 43
                              x-kubernetes-validations:
                              - rule: isCIDR(self) || isIP(self)
                                message: must be an address or a network, such as 192.0.2.0/24
                            minItems: 1
                            maxItems: 100
                          forwardAuth:
                            description: Asks a service whether to admit each request, here and on longer routes.
                            type: object
                            required:
                            - url
                            properties:
                              url:
                                description: It gets the request's headers, and admits with 200 to 208. A bare name is a Service.
                                type: string
                                maxLength: 512
                                x-kubernetes-validations:
                                - rule: self.matches('^https?://[A-Za-z0-9\\[][-\\w.:\\]]*(/[^#[:cntrl:]]*)?$')
                                  message: must be an http or https address with no login
                              signIn:
                                description: Where a browser is sent if the service answers 401, with the way back in `rd`.
                                type: string
                                maxLength: 512
                                pattern: ^(/|https?://[^/?#[:cntrl:]])[^#[:cntrl:]]*$
                              copyHeaders:
                                description: Headers of the service's answer that backends get. A client can't send them itself.
                                type: array
                                items:
                                  type: string
                                  maxLength: 100
                                  pattern: ^[A-Za-z0-9][-A-Za-z0-9_]*$
                                maxItems: 16
                                x-kubernetes-list-type: set
                              hosts:
                                description: The names that the service may be told. Any other becomes the first. Defaults to those that the site declares.
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                                  pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                minItems: 1
                                maxItems: 64
                                x-kubernetes-list-type: set
                          rateLimit:
                            description: Limits each client's requests in each pod, here and on longer routes. Others get 429.
                            type: object
                            required:
                            - perSecond
                            properties:
                              perSecond:
                                description: The lasting rate.
                                type: integer
                                format: int32
                                minimum: 1
                                maximum: 1000000
                              burst:
                                description: How many more may come at once. Defaults to `perSecond`.
                                type: integer
                                format: int32
                                minimum: 0
                                maximum: 1000000
                          public:
                            description: Lifts the `basicAuth`, `allowFrom`, `forwardAuth` and `rateLimit` of shorter routes, and the guards in their `config`.
                            type: boolean
                            default: false
                          cors:
                            description: Lets pages of other origins read the answers, here and on longer routes.
                            type: object
                            required:
                            - origins
                            properties:
                              origins:
                                description: Such as `https://app.example.com`, `https://*.example.com`, or `*` for all.
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                                  pattern: ^(\*|[a-z][-+.a-z0-9]*://((\*\.)?[A-Za-z0-9][-A-Za-z0-9_.]*|\[[0-9a-f:]+\])(:[0-9]{1,5})?)$
                                minItems: 1
                                maxItems: 64
                              methods:
                                description: The methods that they may use besides GET, HEAD and POST, or `*` for all.
                                type: array
                                items:
                                  type: string
                                  maxLength: 32
                                  pattern: ^(\*|[A-Z][-A-Z]*)$
                                maxItems: 16
                              headers:
                                description: The request headers that they may set, such as `Content-Type`, or `*` for all.
                                type: array
                                items:
                                  type: string
                                  maxLength: 100
                                  pattern: ^(\*|[-A-Za-z0-9_.]+)$
                                maxItems: 64
                              credentials:
                                description: Whether they may send cookies and logins.
                                type: boolean
                                default: false
                            x-kubernetes-validations:
                            - rule: '!self.credentials || !(''*'' in self.origins)'
                              message: can't be used with the origin *, as any site could then act as your users
                              fieldPath: .credentials
                          responseHeaders:
                            description: Headers that are added to this route's responses. One that lets caches keep a response is left off errors.
                            type: object
                            additionalProperties:
                              type: string
                              minLength: 1
                              maxLength: 3000
                              pattern: ^[^[:cntrl:]]*$
                            maxProperties: 32
                            x-kubernetes-validations:
                            - rule: self.all(name, name.matches('^[-A-Za-z0-9_.]+$'))
                              message: a header's name may hold letters, digits, '-', '_' and '.'
                            - rule: self.all(name, size(name) <= 4000)
                              message: a header's name may have at most 4000 characters
                          config:
                            description: nginx directives for this route's location.
                            type: string
                            maxLength: 262144
                        x-kubernetes-validations:
                        - rule: '[has(self.proxy), has(self.redirect), has(self.respond)].filter(given, given).size() <= 1'
                          message: only one of proxy, redirect and respond may be set
                        - rule: '!self.spa || !(has(self.proxy) || has(self.redirect) || has(self.respond))'
                          message: can't be used with proxy, redirect or respond
                          fieldPath: .spa
                        - rule: '!self.listing || !(has(self.proxy) || has(self.redirect) || has(self.respond))'
                          message: can't be used with proxy, redirect or respond
                          fieldPath: .listing
                        - rule: '!(self.spa && self.exact)'
                          message: can't be used with exact, which leaves no page under the path
                          fieldPath: .spa
                      maxItems: 32
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                      - path
                maxItems: 64
              responseHeaders:
                description: Headers for the responses of every host and route. A route's own wins by name.
                type: object
                additionalProperties:
                  type: string
                  minLength: 1
                  maxLength: 3000
                  pattern: ^[^[:cntrl:]]*$
                maxProperties: 32
                x-kubernetes-validations:
                - rule: self.all(name, name.matches('^[-A-Za-z0-9_.]+$'))
                  message: a header's name may hold letters, digits, '-', '_' and '.'
                - rule: self.all(name, size(name) <= 4000)
                  message: a header's name may have at most 4000 characters
              errorPages:
                description: Pages of the content for errors that nginx answers. The status code is kept.
                type: array
                items:
                  type: object
                  required:
                  - codes
                  - path
                  properties:
                    codes:
                      description: The status codes.
                      type: array
                      items:
                        type: integer
                        format: int32
                        minimum: 400
                        maximum: 599
                        x-kubernetes-validations:
                        - rule: self != 408 && self != 444 && (self < 494 || self > 499)
                          message: nginx sends no page with 408, 444 or 494 to 499
                        - rule: self != 416
                          message: 416 can have no page, as nginx sends it with the headers of the file that was asked for
                      minItems: 1
                      maxItems: 64
                      x-kubernetes-list-type: set
                    path:
                      description: The page, in each host's folder, such as `/404.html`.
                      type: string
                      maxLength: 160
                      x-kubernetes-validations:
                      - rule: self.startsWith('/') && !self.matches('//|/[.][.]?(/|$)|[?#[:cntrl:]]')
                        message: must start with '/', and have no query and no empty, '.' or '..' segment
                maxItems: 32
              maintenance:
                description: While it is set, every host and route answers 503. The pods stay Ready.
                type: object
                properties:
                  body:
                    description: The page, as HTML. Left out, that of `errorPages` or a plain one.
                    type: string
                    maxLength: 16384
                  retryAfterSeconds:
                    description: Sent as Retry-After.
                    type: integer
                    format: int32
                    minimum: 1
                  allowFrom:
                    description: Clients that get the site as usual.
                    type: array
                    items:
                      type: string
                      maxLength: 43
                      x-kubernetes-validations:
                      - rule: isCIDR(self) || isIP(self)
                        message: must be an address or a network, such as 192.0.2.0/24
                    minItems: 1
                    maxItems: 1024
              trustedProxies:
                description: The load balancers and ingress controllers whose X-Forwarded-For names the client. Address lists refuse a request that another proxy has forwarded. Empty says that there is
                  no proxy, unless the site has `ingress` or `httpRoute`.
                type: array
                items:
                  type: string
                  maxLength: 43
                  x-kubernetes-validations:
                  - rule: isCIDR(self) || isIP(self)
                    message: must be an address or a network, such as 192.0.2.0/24
                minItems: 0
                maxItems: 1024
              accessLog:
                description: The line that is written to the pod's log for each request.
                type: object
                properties:
                  format:
                    description: '`JSON` also has the times, the backend''s status, a request id and the revision.'
                    type: string
                    enum:
                    - Text
                    - JSON
                    - None
                    default: Text
              tls:
                description: Serves HTTPS, with TLS 1.2, TLS 1.3 and HTTP/2.
                type: object
                required:
                - certificates
                properties:
                  certificates:
                    description: The first is the default. Each is mounted at `/etc/nginx/tls/<secretName>/`.
                    type: array
                    items:
                      type: object
                      required:
                      - secretName
                      properties:
                        secretName:
                          description: A Secret with `tls.crt` and `tls.key`.
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        hosts:
                          description: The names that get this certificate, such as `shop.example.com` or `*.example.com`.
                          type: array
                          items:
                            type: string
                            maxLength: 253
                            pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          minItems: 1
                          maxItems: 64
                          x-kubernetes-list-type: set
                    minItems: 1
                    maxItems: 64
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys:
                    - secretName
                    x-kubernetes-validations:
                    - rule: self.all(each, has(each.hosts) || each.secretName == self[0].secretName)
                      message: each certificate after the first needs hosts
                  redirect:
                    description: Redirects plain HTTP to HTTPS, unless X-Forwarded-Proto says that the client used it.
                    type: boolean
                    default: false
              config:
                description: Your own nginx configuration. It wins over the defaults.
                type: object
                properties:
                  main:
                    description: Directives for the top level.
                    type: string
                    maxLength: 262144
                  http:
                    description: Directives for the http block.
                    type: string
                    maxLength: 262144
                  server:
                    description: Directives for the generated server.
                    type: string
                    maxLength: 262144
                  stream:
                    description: Directives for a stream block.
                    type: string
                    maxLength: 262144
                  configMaps:
                    description: Files of configuration. `*.conf` keys replace the generated server, and `nginx.conf` everything.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: Name of the ConfigMap.
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        items:
                          description: Which keys become which files. Left out, each key is a file of that name.
                          type: array
                          items:
                            type: object
                            required:
                            - key
                            - path
                            properties:
                              key:
                                description: The key.
                                type: string
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                              path:
                                description: The file's relative path.
                                type: string
                                maxLength: 255
                                x-kubernetes-validations:
                                - rule: '!self.matches(''^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'')'
                                  message: must be relative, with no empty, '.' or '..' segment
                          maxItems: 256
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                          - path
                    maxItems: 16
                  fromImage:
                    description: Runs the image's own entry point and configuration, on a writable root.
                    type: boolean
                    default: false
                  port:
                    description: Where nginx listens for plain HTTP, or 0 for nowhere.
                    type: integer
                    format: int32
                    minimum: 0
                    maximum: 65535
                    default: 80
                  httpsPort:
                    description: Where nginx listens for TLS. With `tls`, it defaults to 443.
                    type: integer
                    format: int32
                    minimum: 1
                    maximum: 65535
                x-kubernetes-validations:
                - rule: '!has(self.httpsPort) || self.httpsPort != self.port'
                  message: must differ from port
                  fieldPath: .httpsPort
                - rule: self.port != 18080 && (!has(self.httpsPort) || self.httpsPort != 18080)
                  message: port 18080 is the health endpoint's
              ingress:
                description: An Ingress in front of the Service.
                type: object
                properties:
                  ingressClassName:
                    description: The controller. Left out, the cluster's default.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  hosts:
                    description: The names that reach the site, with those of `spec.hosts`. Left out, all.
                    type: array
                    items:
                      type: string
                      maxLength: 253
                      pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    minItems: 1
                    maxItems: 64
                    x-kubernetes-list-type: set
                  path:
                    description: The path prefix that reaches the site. It is passed on as it is.
                    type: string
                    maxLength: 255
                    pattern: ^/[[:graph:]]*$
                    default: /
                  tls:
                    description: Certificates with which the controller ends TLS.
                    type: array
                    items:
                      type: object
                      properties:
                        hosts:
                          description: The names that the certificate is for.
                          type: array
                          items:
                            type: string
                            maxLength: 253
                            pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          minItems: 1
                          maxItems: 64
                          x-kubernetes-list-type: set
                        secretName:
                          description: The Secret that holds it.
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    maxItems: 64
                  annotations:
                    description: Annotations of the Ingress.
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
              httpRoute:
                description: A Gateway API HTTPRoute in front of the Service.
                type: object
                required:
                - parentRefs
                properties:
                  parentRefs:
                    description: The Gateways to attach to.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: Name of the Gateway.
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        namespace:
                          description: Its namespace, if not this one.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        sectionName:
                          description: One of its listeners, by name.
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        port:
                          description: Its listeners on this port.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 65535
                        group:
                          description: API group of a parent that is not a Gateway.
                          type: string
                          maxLength: 253
                        kind:
                          description: Kind of a parent that is not a Gateway.
                          type: string
                          maxLength: 63
                    minItems: 1
                    maxItems: 32
                  hostnames:
                    description: The names that reach the site, with those of `spec.hosts`. Left out, the listener's.
                    type: array
                    items:
                      type: string
                      maxLength: 253
                      pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    minItems: 1
                    maxItems: 16
                    x-kubernetes-list-type: set
              previews:
                description: How this site's NginxPreviews are reached.
                type: object
                properties:
                  domain:
                    description: A preview is served at `LABEL.DOMAIN`, through an Ingress or the site's Gateway. Left out, it has only a Service.
                    type: string
                    maxLength: 189
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  tlsSecretName:
                    description: A Secret with a certificate for `*.DOMAIN`.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  basicAuth:
                    description: Asks for a password wherever the site asks for none. The site's other guards hold too.
                    type: object
                    required:
                    - secretName
                    properties:
                      secretName:
                        description: A Secret with an htpasswd file under the key `auth`.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                x-kubernetes-validations:
                - rule: '!has(self.tlsSecretName) || has(self.domain)'
                  message: needs domain
                  fieldPath: .tlsSecretName
              autoscaling:
                description: A HorizontalPodAutoscaler for the Deployment. It needs a metrics server, and a CPU request.
                type: object
                properties:
                  minReplicas:
                    description: The fewest pods.
                    type: integer
                    format: int32
                    minimum: 1
                    maximum: 10000
                    default: 1
                  maxReplicas:
                    description: The most pods.
                    type: integer
                    format: int32
                    minimum: 1
                    maximum: 10000
                    default: 10
                  targetCPUUtilizationPercentage:
                    description: The average use of CPU to aim for, as a share of the request.
                    type: integer
                    format: int32
                    minimum: 1
                    default: 80
                x-kubernetes-validations:
                - rule: self.minReplicas <= self.maxReplicas
                  message: must not be greater than maxReplicas
                  fieldPath: .minReplicas
              disruptionBudget:
                description: A PodDisruptionBudget. Empty, it lets one pod be evicted at a time.
                type: object
                properties:
                  maxUnavailable:
                    description: Pods that may be missing, as a number or a percentage.
                    x-kubernetes-int-or-string: true
                    minimum: 0
                    maximum: 10000
                    maxLength: 4
                    pattern: ^(100|[1-9]?[0-9])%$
                  minAvailable:
                    description: Pods that must remain, as a number or a percentage.
                    x-kubernetes-int-or-string: true
                    minimum: 0
                    maximum: 10000
                    maxLength: 4
                    pattern: ^(100|[1-9]?[0-9])%$
                x-kubernetes-validations:
                - rule: '!has(self.maxUnavailable) || !has(self.minAvailable)'
                  message: only one of maxUnavailable and minAvailable may be set
              networkPolicy:
                description: A NetworkPolicy that admits traffic only to the Service's ports, and to the ports for metrics from any pod.
                type: object
                properties:
                  from:
                    description: Who may reach the Service's ports, as NetworkPolicy peers. Left out, anyone.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    minItems: 1
              metrics:
                description: Prometheus metrics from each pod.
                type: object
                properties:
                  requests:
                    description: Counts of requests by route, at `/metrics` on the pods' port 9114, named `requests`.
                    type: boolean
                    default: true
                  connections:
                    description: The nginx Prometheus exporter as a sidecar, on the pods' port 9113, named `metrics`. It needs a second image.
                    type: boolean
                    default: true
                  podMonitor:
                    description: A PodMonitor for the Prometheus Operator.
                    type: object
                    properties:
                      labels:
                        description: The labels that your Prometheus selects.
                        type: object
                        additionalProperties:
                          type: string
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                        nullable: true
                        maxProperties: 64
                        x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
                        - rule: self.all(key, !key.startsWith('nginxinstaller.dev/'))
                          message: keys under nginxinstaller.dev/ belong to the operator
                  image:
                    description: The exporter. Defaults to Docker Hub's `nginx/nginx-prometheus-exporter:1.5.1`.
                    type: string
                    maxLength: 512
                    x-kubernetes-validations:
                    - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                      message: must be an image reference, such as nginx:stable-alpine
                  resources:
                    description: Requests and limits of the exporter.
                    type: object
                    properties:
                      requests:
                        description: What the scheduler reserves, by resource name.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          minimum: 0
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        maxProperties: 8
                      limits:
                        description: The most that the container may use, by resource name.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          minimum: 0
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        maxProperties: 8
                    x-kubernetes-validations:
                    - rule: '!has(self.requests) || !has(self.limits) || [''cpu'', ''memory''].all(r, !(r in self.requests) || !(r in self.limits) || !quantity(string(self.requests[r])).isGreaterThan(quantity(string(self.limits[r]))))'
                      message: a request must not be greater than its limit
                x-kubernetes-validations:
                - rule: self.requests || self.connections
                  message: needs requests or connections
                - rule: self.connections || !(has(self.image) || has(self.resources))
                  message: image and resources are the exporter's, which connections false turns off
              pod:
                description: Settings of the pods, in Kubernetes' own schema. A mistake inside one is reported in status, with its path.
                type: object
                properties:
                  labels:
                    description: More labels.
                    type: object
                    additionalProperties:
                      type: string
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                    nullable: true
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
                    - rule: self.all(key, !key.startsWith('nginxinstaller.dev/'))
                      message: keys under nginxinstaller.dev/ belong to the operator
                  annotations:
                    description: More annotations.
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
                  nodeSelector:
                    description: Labels that a node must have.
                    type: object
                    additionalProperties:
                      type: string
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                    nullable: true
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
                    - rule: self.all(key, !key.startsWith('nginxinstaller.dev/'))
                      message: keys under nginxinstaller.dev/ belong to the operator
                  tolerations:
                    description: Taints that the pods tolerate.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  affinity:
                    description: Affinity. A `podAntiAffinity` replaces our soft one, and a `podAffinity` joins ours.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  topologySpreadConstraints:
                    description: These replace our soft ones of the same `topologyKey`. `labelSelector` defaults to the site's pods.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  priorityClassName:
                    description: The PriorityClass.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  dnsConfig:
                    description: More DNS settings.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  hostAliases:
                    description: Entries for `/etc/hosts`. Proxy routes follow them too.
                    type: array
                    items:
                      type: object
                      required:
                      - ip
                      - hostnames
                      properties:
                        ip:
                          description: The address.
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                          - rule: isIP(self)
                            message: must be an IP address
                        hostnames:
                          description: Its names.
                          type: array
                          items:
                            type: string
                            maxLength: 253
                            pattern: ^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          minItems: 1
                          maxItems: 64
                          x-kubernetes-list-type: set
                    maxItems: 64
                  serviceAccountName:
                    description: The pods' account. Left out, they get no token.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  terminationGracePeriodSeconds:
                    description: How long a stopping pod may take, `rollout.drainSeconds` included. Defaults to 25 more than that.
                    type: integer
                    format: int64
                    minimum: 0
                  env:
                    description: Variables of the nginx container.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      required:
                      - name
                      properties:
                        name:
                          description: Its name.
                          type: string
                  envFrom:
                    description: Sources of variables of the nginx container.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  volumes:
                    description: More volumes. With no content source, one named `content` is served.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      required:
                      - name
                      properties:
                        name:
                          description: Its name.
                          type: string
                  volumeMounts:
                    description: More mounts of the nginx container. One replaces ours at the same path.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      required:
                      - name
                      - mountPath
                      properties:
                        name:
                          description: The volume.
                          type: string
                        mountPath:
                          description: Where it appears.
                          type: string
                  initContainers:
                    description: Containers that run before nginx, once the content is there.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      required:
                      - name
                      properties:
                        name:
                          description: Its name.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        env:
                          description: Its variables.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            required:
                            - name
                            properties:
                              name:
                                description: Its name.
                                type: string
                        envFrom:
                          description: Its sources of variables.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        volumeMounts:
                          description: Its mounts, which may include `content`.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            required:
                            - name
                            - mountPath
                            properties:
                              name:
                                description: The volume.
                                type: string
                              mountPath:
                                description: Where it appears.
                                type: string
                  sidecars:
                    description: Containers that start before nginx and stop after it.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      required:
                      - name
                      properties:
                        name:
                          description: Its name.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        env:
                          description: Its variables.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            required:
                            - name
                            properties:
                              name:
                                description: Its name.
                                type: string
                        envFrom:
                          description: Its sources of variables.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        volumeMounts:
                          description: Its mounts, which may include `content`.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            required:
                            - name
                            - mountPath
                            properties:
                              name:
                                description: The volume.
                                type: string
                              mountPath:
                                description: Where it appears.
                                type: string
                  readinessProbe:
                    description: Replaces ours.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  livenessProbe:
                    description: Replaces ours.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  startupProbe:
                    description: Replaces ours.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  securityContext:
                    description: Merged over the pod's.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                    properties:
                      sysctls:
                        description: These join ours, which opens port 80. An empty list removes it.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          required:
                          - name
                          properties:
                            name:
                              description: Its name.
                              type: string
                  containerSecurityContext:
                    description: Merged over the nginx container's.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  helperResources:
                    description: Requests and limits of each container that the operator adds, unless it has a field of its own.
                    type: object
                    properties:
                      requests:
                        description: What the scheduler reserves, by resource name.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          minimum: 0
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        maxProperties: 8
                      limits:
                        description: The most that the container may use, by resource name.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          minimum: 0
                          maxLength: 32
                          pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                        maxProperties: 8
                    x-kubernetes-validations:
                    - rule: '!has(self.requests) || !has(self.limits) || [''cpu'', ''memory''].all(r, !(r in self.requests) || !(r in self.limits) || !quantity(string(self.requests[r])).isGreaterThan(quantity(string(self.limits[r]))))'
                      message: a request must not be greater than its limit
                nullable: true
              helm:
                description: Installs a Helm release instead of the templates. Empty, it installs the bundled chart.
                type: object
                properties:
                  chart:
                    description: A chart's name in `repository`, or `oci://host/path/name`. Left out, the bundled chart.
                    type: string
                    maxLength: 512
                    x-kubernetes-validations:
                    - rule: self.matches('^(oci://[A-Za-z0-9][-A-Za-z0-9.]*(:[0-9]+)?(/[a-z0-9][-a-z0-9_.]*)+|[A-Za-z0-9][-A-Za-z0-9_.]*)$')
                      message: must be a chart's name or oci://host/path/name, with no version and no local path
                  repository:
                    description: Address of an HTTP chart repository.
                    type: string
                    maxLength: 512
                    x-kubernetes-validations:
                    - rule: self.matches('^https?://([A-Za-z0-9][-A-Za-z0-9.]*|\\[[0-9a-fA-F:]+\\])(:[0-9]+)?(/[.]?[-A-Za-z0-9_~+@][-A-Za-z0-9_.~+@]*)*/?$')
                      message: must be an http or https address with no login, query or dot segment
                  version:
                    description: A version or a range. A range, or none, is resolved once and stays until this field changes.
                    type: string
                    maxLength: 128
                    pattern: ^[0-9vxX*^~<>=!][-+0-9A-Za-z.*^~<>=!|, ]*$
                  plainHTTP:
                    description: Reaches an OCI registry without TLS.
                    type: boolean
                    default: false
                  secretName:
                    description: A Secret with `username` and `password` or a `.dockerconfigjson`, and `ca.crt` for a private CA.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  releaseName:
                    description: Name of the release. Defaults to the children's name.
                    type: string
                    maxLength: 53
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  values:
                    description: Values for the chart. They win over `valuesFrom`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    nullable: true
                  valuesFrom:
                    description: Values files in ConfigMaps and Secrets. A later one wins.
                    type: array
                    items:
                      type: object
                      required:
                      - kind
                      - name
                      properties:
                        kind:
                          description: Kind of the object.
                          type: string
                          enum:
                          - ConfigMap
                          - Secret
                        name:
                          description: Name of the object.
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        key:
                          description: The key that holds the file.
                          type: string
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                          default: values.yaml
                        optional:
                          description: Skips an object or key that is absent.
                          type: boolean
                          default: false
                    maxItems: 32
                  replicasPath:
                    description: The value that receives `spec.replicas`, such as `controller.replicaCount`.
                    type: string
                    maxLength: 253
                    pattern: ^[-A-Za-z0-9_]+(\.[-A-Za-z0-9_]+)*$
                  timeout:
                    description: Time limit for each run of Helm, its hooks included.
                    type: string
                    maxLength: 16
                    pattern: ^([0-9]{1,5}[hms])+$
                    x-kubernetes-validations:
                    - rule: duration(self) >= duration('1s') && duration(self) <= duration('24h')
                      message: must be between 1s and 24h
                    default: 5m
                  serviceAccountName:
                    description: The account that the release acts as. Left out, one with the `edit` role in this namespace.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  crds:
                    description: '`Create` applies the chart''s `crds/` on install alone, as Helm does. `Update` also applies them on each upgrade.'
                    type: string
                    enum:
                    - Create
                    - Update
                    default: Create
                  adopt:
                    description: Takes over a release of this name that already exists.
                    type: boolean
                    default: false
                x-kubernetes-validations:
                - rule: has(self.repository) == (has(self.chart) && !self.chart.startsWith('oci://'))
                  message: goes with a chart's name, and not with an oci:// chart or the bundled one
                  fieldPath: .repository
                - rule: has(self.chart) || !(has(self.version) || has(self.secretName) || has(self.replicasPath))
                  message: version, secretName and replicasPath need chart
                - rule: has(self.chart) || self.crds == 'Create'
                  message: needs chart, as the bundled one has no CRDs
                  fieldPath: .crds
                - rule: '!self.plainHTTP || (has(self.chart) && self.chart.startsWith(''oci://''))'
                  message: needs an oci:// chart
                  fieldPath: .plainHTTP
                - rule: has(self.releaseName) == has(oldSelf.releaseName) && (!has(self.releaseName) || self.releaseName == oldSelf.releaseName)
                  message: can't be added, changed or removed on an existing resource
                  fieldPath: .releaseName
            x-kubernetes-validations:
            - rule: has(self.helm) == has(oldSelf.helm)
              message: can't be added to or removed from an existing resource
              fieldPath: .helm
            - rule: '!has(self.rollout) || !has(self.rollout.drainSeconds) || self.rollout.drainSeconds == 0 || !has(self.pod) || !has(self.pod.terminationGracePeriodSeconds) || self.pod.terminationGracePeriodSeconds
                > self.rollout.drainSeconds'
              message: must be more than rollout.drainSeconds
              fieldPath: .pod.terminationGracePeriodSeconds
            - rule: '!has(self.helm) || !has(self.helm.chart) || has(self.helm.replicasPath) || self.replicas == 1'
              message: reaches a chart other than the bundled one only through helm.replicasPath
              fieldPath: .replicas
            - rule: has(self.tls) || (has(self.config) && has(self.config.httpsPort)) || !has(self.service) || (!has(self.service.httpsNodePort) && self.service.httpsPort == 443)
              message: service.httpsPort and service.httpsNodePort need tls or config.httpsPort
            - rule: '!(has(self.tls) || (has(self.config) && has(self.config.httpsPort))) || !has(self.service) || (self.service.httpsPort != self.service.port && (!has(self.service.extraPorts) || self.service.extraPorts.all(p,
                p.port != self.service.httpsPort || p.protocol != ''TCP'')))'
              message: service.httpsPort must differ from the Service's other TCP ports
            - rule: '!has(self.config) || self.config.port != 0 || has(self.tls) || has(self.config.httpsPort) || (has(self.config.stream) && has(self.service) && has(self.service.extraPorts))'
              message: config.port 0 needs tls, config.httpsPort, or config.stream with service.extraPorts
              fieldPath: .config.port
            - rule: '!has(self.config) || self.config.port != 0 || (!has(self.httpRoute) && (!has(self.tls) || !self.tls.redirect) && (!has(self.service) || (!has(self.service.nodePort) && !has(self.service.appProtocol)
                && self.service.port == 80)))'
              message: service.appProtocol, service.port, service.nodePort, httpRoute and tls.redirect need plain HTTP, which config.port 0 turns off
            - rule: '!has(self.rollout) || !has(self.rollout.checks) || !has(self.config) || self.config.port != 0 || has(self.tls) || has(self.config.httpsPort)'
              message: rollout.checks need a port for HTTP or HTTPS
            - rule: '!has(self.ingress) || !has(self.config) || self.config.port != 0 || has(self.tls) || has(self.config.httpsPort)'
              message: ingress needs a port for HTTP or HTTPS
            - rule: '!has(self.metrics) || !has(self.config) || !self.metrics.connections || (self.config.port != 9113 && (!has(self.config.httpsPort) || self.config.httpsPort != 9113))'
              message: with metrics, port 9113 is the exporter's
            - rule: '!has(self.metrics) || !has(self.config) || !self.metrics.requests || (self.config.port != 9114 && (!has(self.config.httpsPort) || self.config.httpsPort != 9114))'
              message: with metrics.requests, port 9114 is taken
            - rule: '!has(self.rollout) || !has(self.rollout.canary) || !has(self.config) || self.config.port != 0 || has(self.tls) || has(self.config.httpsPort)'
              message: rollout.canary needs a port for HTTP or HTTPS
            - rule: '!has(self.previews) || !has(self.previews.tlsSecretName) || has(self.ingress) || !has(self.httpRoute)'
              message: does nothing with httpRoute alone, whose Gateway has the certificates
              fieldPath: .previews.tlsSecretName
            - rule: '!has(self.tls) || !has(self.config) || has(self.config.httpsPort) || self.config.port != 443'
              message: config.port must differ from the port for TLS, which is 443
            - rule: '!has(self.helm) || !(has(self.routes) || has(self.hosts) || has(self.responseHeaders) || has(self.errorPages) || has(self.maintenance) || has(self.metrics) || has(self.trustedProxies)
                || has(self.accessLog) || has(self.image) || has(self.imagePullPolicy) || has(self.imagePullSecrets) || has(self.resources) || has(self.rollout) || has(self.strategy) || has(self.service)
                || has(self.content) || has(self.tls) || has(self.config) || has(self.ingress) || has(self.httpRoute) || has(self.previews) || has(self.autoscaling) || has(self.disruptionBudget) || has(self.networkPolicy)
                || has(self.pod))'
              message: only replicas and suspend may be set beside helm; put the rest in helm.values
            - rule: '!(has(self.config) && self.config.fromImage && has(self.routes))'
              message: can't be used with config.fromImage
              fieldPath: .routes
            - rule: '!(has(self.config) && self.config.fromImage && has(self.content) && self.content.spa)'
              message: can't be used with config.fromImage
              fieldPath: .content.spa
            - rule: '!(has(self.config) && self.config.fromImage && has(self.tls) && self.tls.redirect)'
              message: can't be used with config.fromImage
              fieldPath: .tls.redirect
            - rule: '!(has(self.config) && self.config.fromImage && has(self.config) && has(self.config.server))'
              message: can't be used with config.fromImage
              fieldPath: .config.server
            - rule: '!(has(self.config) && self.config.fromImage && has(self.hosts))'
              message: can't be used with config.fromImage
              fieldPath: .hosts
            - rule: '!(has(self.config) && self.config.fromImage && has(self.responseHeaders))'
              message: can't be used with config.fromImage
              fieldPath: .responseHeaders
            - rule: '!(has(self.config) && self.config.fromImage && has(self.errorPages))'
              message: can't be used with config.fromImage
              fieldPath: .errorPages
            - rule: '!(has(self.config) && self.config.fromImage && has(self.maintenance))'
              message: can't be used with config.fromImage
              fieldPath: .maintenance
            - rule: '!(has(self.config) && self.config.fromImage && has(self.content) && self.content.cleanUrls)'
              message: can't be used with config.fromImage
              fieldPath: .content.cleanUrls
            - rule: '!(has(self.config) && self.config.fromImage && has(self.content) && self.content.rules)'
              message: can't be used with config.fromImage
              fieldPath: .content.rules
            - rule: '!(has(self.config) && self.config.fromImage && has(self.metrics))'
              message: can't be used with config.fromImage
              fieldPath: .metrics
            - rule: '!(has(self.config) && self.config.fromImage && has(self.trustedProxies))'
              message: can't be used with config.fromImage
              fieldPath: .trustedProxies
            - rule: '!(has(self.config) && self.config.fromImage && has(self.rollout) && has(self.rollout.canary))'
              message: can't be used with config.fromImage
              fieldPath: .rollout.canary
            - rule: '!(has(self.config) && self.config.fromImage && has(self.content) && has(self.content.types))'
              message: can't be used with config.fromImage
              fieldPath: .content.types
            - rule: '!(has(self.config) && self.config.fromImage && has(self.accessLog))'
              message: can't be used with config.fromImage
              fieldPath: .accessLog
            - rule: '!(has(self.config) && self.config.fromImage && has(self.config) && has(self.config.main))'
              message: can't be used with config.fromImage
              fieldPath: .config.main
            - rule: '!(has(self.config) && self.config.fromImage && has(self.config) && has(self.config.http))'
              message: can't be used with config.fromImage
              fieldPath: .config.http
            - rule: '!(has(self.config) && self.config.fromImage && has(self.config) && has(self.config.stream))'
              message: can't be used with config.fromImage
              fieldPath: .config.stream
            - rule: '!(has(self.config) && self.config.fromImage && has(self.content) && has(self.content.assets))'
              message: can't be used with config.fromImage
              fieldPath: .content.assets
            - rule: '!(has(self.config) && self.config.fromImage && has(self.content) && self.content.allowNoIndex)'
              message: can't be used with config.fromImage
              fieldPath: .content.allowNoIndex
            - rule: '!(has(self.config) && self.config.fromImage && has(self.config) && has(self.config.configMaps))'
              message: can't be used with config.fromImage
              fieldPath: .config.configMaps
          status:
            description: What the operator last saw.
            type: object
            default:
              observedGeneration: -1
            properties:
              observedGeneration:
                description: The generation that this status describes, or -1 before the first pass.
                type: integer
                format: int64
              conditions:
                description: '`Ready` is always present. The others are present only while true.'
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
                items:
                  type: object
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  properties:
                    type:
                      type: string
                      description: Name of the condition.
                    status:
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      description: The cause, as one word.
                    message:
                      type: string
                      description: The cause, in the words of whatever failed.
                    observedGeneration:
                      type: integer
                      format: int64
                      description: The generation that it describes.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When `status` last changed.
              attention:
                type: string
                description: Which of `Pinned`, `Suspended`, `Degraded` and `UpdatePending` hold. Absent if none does.
              refreshed:
                type: string
                description: The annotation `nginxinstaller.dev/refresh`, once this status is newer than it and than a lookup of the git ref.
              replicas:
                type: integer
                format: int32
                description: Pods that exist.
              readyReplicas:
                type: integer
                format: int32
                description: Pods that pass their readiness probe.
              availableReplicas:
                type: integer
                format: int32
                description: Pods that have been ready long enough to count.
              selector:
                type: string
                description: The pods' label selector, for the scale subresource.
              url:
                type: string
                description: The most public address known.
              nodePort:
                type: integer
                format: int32
                description: The node port for plain HTTP.
              httpsNodePort:
                type: integer
                format: int32
                description: The node port for TLS.
              revision:
                description: Hashes of all that decides what a pod serves.
                type: object
                properties:
                  desired:
                    type: string
                    description: What the spec asks for. Absent if it can't be rendered.
                  serving:
                    type: string
                    description: The last one that was fully rolled out.
              previewUrl:
                type: string
                description: Where the revision that waits for promotion answers.
              history:
                type: array
                items:
                  type: object
                  properties:
                    revision:
                      description: Its hash.
                      type: string
                    state:
                      description: '`Serving`, `Superseded`, `Trying`, `Waiting` or `Failed`.'
                      type: string
                    time:
                      description: When it first appeared.
                      type: string
                      format: date-time
                    servedFrom:
                      description: When it last began to serve.
                      type: string
                      format: date-time
                    servedUntil:
                      description: When another revision took over.
                      type: string
                      format: date-time
                    changed:
                      description: What differs from the revision that served before it.
                      type: array
                      items:
                        type: string
                    commit:
                      description: Its commit, with `pinCommits`.
                      type: string
                    message:
                      description: Why it failed, or why it did not go out in place.
                      type: string
                    number:
                      description: Counts up in the order in which the revisions first appeared.
                      type: integer
                      format: int64
                    maintenance:
                      description: Whether it has `maintenance`.
                      type: boolean
                    content:
                      description: A hash of its content that is alike for one build in any site.
                      type: string
                    note:
                      description: The annotation `kubernetes.io/change-cause`, as it was when the revision went out.
                      type: string
                    canary:
                      description: What its canary has shown.
                      type: object
                      properties:
                        result:
                          description: '`Passed`, `Failed` or `Unsure`.'
                          type: string
                        message:
                          description: The counts that led to it.
                          type: string
                        wasApproved:
                          description: Whether `approve` has named the revision since before the verdict, and so does not overrule it.
                          type: boolean
                description: The revisions that are kept, newest first.
              configMapName:
                type: string
                description: The ConfigMap with the configuration being served.
              rollout:
                type: object
                properties:
                  input:
                    description: What `revision.desired` was rendered from.
                    type: object
                    properties:
                      generation:
                        description: The resource's generation.
                        type: integer
                        format: int64
                      spec:
                        description: A hash of the spec without its scale.
                        type: string
                      references:
                        description: A hash of the ConfigMaps and ports that it refers to.
                        type: string
                  trials:
                    description: The revisions that are to replace the serving one.
                    type: array
                    items:
                      type: object
                      properties:
                        revision:
                          description: Its hash.
                          type: string
                        origin:
                          description: '`Change` by a user, `Pin`, `Update` of the operator, `Overtaken` by a later change, or the site''s `First`.'
                          type: string
                        failure:
                          description: How it last failed.
                          type: object
                          properties:
                            reason:
                              description: As in a condition.
                              type: string
                            message:
                              description: As in a condition.
                              type: string
                            time:
                              description: When it was given up.
                              type: string
                              format: date-time
                            count:
                              description: How often it has failed.
                              type: integer
                              format: int64
                            checks:
                              description: A hash of the checks, if it failed in a trial pod.
                              type: string
                            credentials:
                              description: The version of the credentials that it failed with.
                              type: integer
                              format: int64
                        isRescue:
                          description: Whether the serving revision's pods were failing when it began. A lack of pods is then no failure.
                          type: boolean
                        stage:
                          description: The stage that it is at, such as `Check` or `Serve`. No decision goes by this.
                          type: string
                        canary:
                          description: What its canary has shown.
                          type: object
                          properties:
                            result:
                              description: '`Passed`, `Failed` or `Unsure`.'
                              type: string
                            message:
                              description: The counts that led to it.
                              type: string
                            wasApproved:
                              description: Whether `approve` has named the revision since before the verdict, and so does not overrule it.
                              type: boolean
                  shelved:
                    description: The desired revision while the spec can't be rendered, in case the same one comes back.
                    type: object
                    properties:
                      revision:
                        description: Its hash.
                        type: string
                      origin:
                        description: '`Change` by a user, `Pin`, `Update` of the operator, `Overtaken` by a later change, or the site''s `First`.'
                        type: string
                      failure:
                        description: How it last failed.
                        type: object
                        properties:
                          reason:
                            description: As in a condition.
                            type: string
                          message:
                            description: As in a condition.
                            type: string
                          time:
                            description: When it was given up.
                            type: string
                            format: date-time
                          count:
                            description: How often it has failed.
                            type: integer
                            format: int64
                          checks:
                            description: A hash of the checks, if it failed in a trial pod.
                            type: string
                          credentials:
                            description: The version of the credentials that it failed with.
                            type: integer
                            format: int64
                      isRescue:
                        description: Whether the serving revision's pods were failing when it began. A lack of pods is then no failure.
                        type: boolean
                      stage:
                        description: The stage that it is at, such as `Check` or `Serve`. No decision goes by this.
                        type: string
                      canary:
                        description: What its canary has shown.
                        type: object
                        properties:
                          result:
                            description: '`Passed`, `Failed` or `Unsure`.'
                            type: string
                          message:
                            description: The counts that led to it.
                            type: string
                          wasApproved:
                            description: Whether `approve` has named the revision since before the verdict, and so does not overrule it.
                            type: boolean
                  clock:
                    description: How long the Deployment has been at work on one revision.
                    type: object
                    properties:
                      revision:
                        description: Its hash.
                        type: string
                      progressTime:
                        description: When it last got another pod.
                        type: string
                        format: date-time
                      updatedReplicas:
                        description: The most pods that it has had.
                        type: integer
                        format: int64
                      shortSince:
                        description: Since when the site lacks available pods.
                        type: string
                        format: date-time
                  contentFlaw:
                    description: What is wrong with the serving revision's content.
                    type: string
                  contentIndexes:
                    description: The hosts for which its pods found an index there, with `/` for the top level.
                    type: array
                    items:
                      type: string
                  contentMissing:
                    description: What else they missed there.
                    type: string
                  backendPorts:
                    description: The numbers last seen for ports of backends, by `SERVICE:PORT`.
                    type: object
                    additionalProperties:
                      type: integer
                      format: int64
                  commit:
                    description: What the git ref last pointed at, with `pinCommits`.
                    type: object
                    properties:
                      source:
                        description: A hash of the repository's address and the ref.
                        type: string
                      id:
                        description: The commit's hash.
                        type: string
                      failure:
                        description: Why the last lookup failed.
                        type: string
                  previous:
                    description: The revision whose assets the serving one keeps.
                    type: string
                  lostAssets:
                    description: A revision whose assets can no longer be had.
                    type: string
                  archived:
                    description: The sizes in bytes of the revisions that are stored for `pin` and `assets`.
                    type: object
                    additionalProperties:
                      type: integer
                      format: int64
                  reloadObstacle:
                    description: Why the pods can't take new configuration in place.
                    type: string
                  first:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: Moved to `trials` when the operator reads it.
                description: What a rollout has to remember across a restart of the operator.
              services:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      description: Name of the Service.
                      type: string
                    clusterIPs:
                      description: Its addresses in the cluster.
                      type: array
                      items:
                        type: string
                    ports:
                      description: Its ports.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            description: Name of the port.
                            type: string
                          port:
                            description: The Service's port.
                            type: integer
                            format: int64
                          targetPort:
                            description: The pod's port, by number or name. Defaults to `port`.
                            x-kubernetes-int-or-string: true
                          protocol:
                            description: Protocol of the port.
                            type: string
                          nodePort:
                            description: The nodes' port.
                            type: integer
                            format: int64
                    healthCheckNodePort:
                      description: The port that a load balancer probes.
                      type: integer
                      format: int64
                description: The addresses that the Services have, and get back if they are deleted.
              applied:
                type: string
                description: A digest of each child as it was last applied, which spares a restarted operator the writes.
              healedObjects:
                description: A release's objects that are watched and healed. If Helm's record is lost, deletion removes only these.
                type: array
                items:
                  type: string
              helm:
                description: The deployed revision of the Helm release.
                type: object
                properties:
                  release:
                    type: string
                    description: Name of the release.
                  chart:
                    type: string
                    description: Name of the chart.
                  version:
                    type: string
                    description: Version of the chart, which is what a range resolved to.
                  revision:
                    type: integer
                    description: Helm's revision number.
                  notHealed:
                    description: Objects that no watch covers. They are checked and restored every ten minutes.
                    type: array
                    items:
                      type: string
---
# Source: nginx-installer/templates/crd.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nginxbackups.nginxinstaller.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: nginxinstaller.dev
  scope: Namespaced
  names:
    kind: NginxBackup
    listKind: NginxBackupList
    plural: nginxbackups
    singular: nginxbackup
    shortNames:
    - ngb
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Site
      type: string
      jsonPath: .spec.site
    - name: Schedule
      type: string
      jsonPath: .spec.schedule
    - name: Last success
      type: date
      jsonPath: .status.lastSuccessTime
    - name: Last verified
      type: date
      jsonPath: .status.lastVerifiedTime
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      priority: 1
      jsonPath: .status.conditions[?(@.type=="Ready")].message
    schema:
      openAPIV3Schema:
        description: Saves a site to S3, with what it refers to, its claims' files and its dumps.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What is saved, where and when.
            type: object
            required:
            - repository
            - site
            properties:
              repository:
                description: A restic repository.
                type: object
                required:
                - s3
                - secretName
                properties:
                  s3:
                    description: Where it is.
                    type: object
                    required:
                    - bucket
                    properties:
                      bucket:
                        description: The bucket, which must exist.
                        type: string
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9._]{1,61}[A-Za-z0-9]$
                      prefix:
                        description: The folder in the bucket. Give each site its own.
                        type: string
                        maxLength: 512
                        pattern: ^/?([-A-Za-z0-9_=+@][-A-Za-z0-9_=+@.]*/?)*$
                      endpoint:
                        description: The server, as `https://HOST[:PORT]`. Left out, Amazon's.
                        type: string
                        maxLength: 300
                        pattern: ^https?://([A-Za-z0-9][-A-Za-z0-9.]*|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?/?$
                      region:
                        description: The bucket's region. Left out, the server is asked.
                        type: string
                        maxLength: 63
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9_]*$
                  secretName:
                    description: A Secret with `RESTIC_PASSWORD`, and any of `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY`, `AWS_SESSION_TOKEN` and `ca.crt`.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
              image:
                description: An image with restic 0.18 or later, jq and a shell. Defaults to Docker Hub's `restic/restic:0.18.1`.
                type: string
                maxLength: 512
                x-kubernetes-validations:
                - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                  message: must be an image reference, such as nginx:stable-alpine
              dumps:
                description: Commands whose output a backup saves, such as a database's dump. In a restore, each gets the dump of its name as its input.
                type: array
                items:
                  type: object
                  required:
                  - name
                  - image
                  - command
                  properties:
                    name:
                      description: The dump's name in a snapshot.
                      type: string
                      maxLength: 40
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    image:
                      description: An image with the command, and with `sh`.
                      type: string
                      maxLength: 512
                      x-kubernetes-validations:
                      - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                        message: must be an image reference, such as nginx:stable-alpine
                    command:
                      description: The program and its arguments, taken as they are. For variables, use `sh -c`.
                      type: array
                      items:
                        type: string
                        maxLength: 65536
                      minItems: 1
                      maxItems: 64
                    env:
                      description: Its variables.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        required:
                        - name
                        properties:
                          name:
                            description: Its name.
                            type: string
                    envFrom:
                      description: Its sources of variables.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                maxItems: 8
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              pod:
                description: Settings of the Jobs' pods.
                type: object
                properties:
                  labels:
                    description: More labels. Ours stay.
                    type: object
                    additionalProperties:
                      type: string
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                    nullable: true
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
                    - rule: self.all(key, !key.startsWith('nginxinstaller.dev/'))
                      message: keys under nginxinstaller.dev/ belong to the operator
                  annotations:
                    description: More annotations. They replace ours for Istio, Linkerd and Karpenter.
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
                    - rule: self.all(key, !key.startsWith('nginxinstaller.dev/'))
                      message: keys under nginxinstaller.dev/ belong to the operator
                  serviceAccountName:
                    description: Their account. Left out, they get no token.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  nodeSelector:
                    description: Labels that their node must have.
                    type: object
                    additionalProperties:
                      type: string
                  tolerations:
                    description: Taints that they tolerate.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  securityContext:
                    description: Merged over the pod's, which has the site's user and groups.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: Requests and limits of each container. Left out, each requests 10m of CPU and 32Mi of memory.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
              site:
                description: An NginxInstaller in this namespace.
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
              schedule:
                description: As a CronJob's. Left out, it runs once, and then on demand.
                type: string
                minLength: 1
                maxLength: 200
              timeZone:
                description: As a CronJob's, such as `Europe/Paris`.
                type: string
                minLength: 1
                maxLength: 64
              suspend:
                description: Starts no run but those that you ask for.
                type: boolean
                default: false
              verify:
                description: Restores each snapshot to the node's disk and compares it before it counts.
                type: boolean
                default: true
              keep:
                description: Which of this backup's snapshots stay. One stays if any rule keeps it.
                type: object
                properties:
                  last:
                    description: This many of the newest.
                    type: integer
                    format: int32
                    minimum: 0
                    maximum: 10000
                    default: 7
                  daily:
                    description: The last of each of this many days that have one.
                    type: integer
                    format: int32
                    minimum: 0
                    maximum: 10000
                    default: 0
                  weekly:
                    description: The same for weeks.
                    type: integer
                    format: int32
                    minimum: 0
                    maximum: 10000
                    default: 0
                  monthly:
                    description: The same for months.
                    type: integer
                    format: int32
                    minimum: 0
                    maximum: 10000
                    default: 0
                x-kubernetes-validations:
                - rule: self.last + self.daily + self.weekly + self.monthly > 0
                  message: must keep at least one snapshot
                default:
                  last: 7
                  daily: 0
                  weekly: 0
                  monthly: 0
            x-kubernetes-validations:
            - rule: has(self.schedule) || !has(self.timeZone)
              message: needs a schedule
              fieldPath: .timeZone
          status:
            description: What the runs have come to.
            type: object
            properties:
              observedGeneration:
                type: integer
                format: int64
                description: The generation that this status describes.
              conditions:
                description: '`Ready` is always present. The others are present only while true.'
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
                items:
                  type: object
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  properties:
                    type:
                      type: string
                      description: Name of the condition.
                    status:
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      description: The cause, as one word.
                    message:
                      type: string
                      description: The cause, in the words of whatever failed.
                    observedGeneration:
                      type: integer
                      format: int64
                      description: The generation that it describes.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When `status` last changed.
              applied:
                type: string
                description: A digest of each child as it was last applied, which spares a restarted operator the writes.
              lastSuccessTime:
                type: string
                format: date-time
                description: When the last run that saved a whole snapshot ended.
              lastVerifiedTime:
                type: string
                format: date-time
                description: When the last run that also restored and compared it ended.
              snapshots:
                description: Up to 20 of those that were kept after that run, newest first.
                type: array
                items:
                  type: object
                  required:
                  - id
                  - time
                  - bytes
                  properties:
                    id:
                      type: string
                      description: Its id in restic.
                    time:
                      type: string
                      format: date-time
                      description: When it was begun.
                    bytes:
                      type: integer
                      format: int64
                      description: The size of its files.
                    shrunk:
                      type: string
                      description: 'On the newest: each claim or dump that has lost over half of its bytes or files, and not got them back.'
              lastRun:
                description: The last run that ended.
                type: object
                required:
                - job
                - time
                properties:
                  job:
                    type: string
                    description: Its Job.
                  time:
                    type: string
                    format: date-time
                    description: When it ended.
                  inputs:
                    type: string
                    description: A digest of its settings.
                  failures:
                    type: integer
                    description: How many runs in a row have failed, up to this one.
                  message:
                    type: string
                    description: Why it failed, or why it pruned nothing.
---
# Source: nginx-installer/templates/crd.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nginxrestores.nginxinstaller.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: nginxinstaller.dev
  scope: Namespaced
  names:
    kind: NginxRestore
    listKind: NginxRestoreList
    plural: nginxrestores
    singular: nginxrestore
    shortNames:
    - ngr
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Site
      type: string
      jsonPath: .status.site
    - name: Snapshot
      type: string
      jsonPath: .status.snapshot
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      priority: 1
      jsonPath: .status.conditions[?(@.type=="Ready")].message
    schema:
      openAPIV3Schema:
        description: Creates a site from a snapshot, once, and overwrites nothing.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What is restored, and from where.
            type: object
            required:
            - repository
            properties:
              repository:
                description: A restic repository.
                type: object
                required:
                - s3
                - secretName
                properties:
                  s3:
                    description: Where it is.
                    type: object
                    required:
                    - bucket
                    properties:
                      bucket:
                        description: The bucket, which must exist.
                        type: string
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9._]{1,61}[A-Za-z0-9]$
                      prefix:
                        description: The folder in the bucket. Give each site its own.
                        type: string
                        maxLength: 512
                        pattern: ^/?([-A-Za-z0-9_=+@][-A-Za-z0-9_=+@.]*/?)*$
                      endpoint:
                        description: The server, as `https://HOST[:PORT]`. Left out, Amazon's.
                        type: string
                        maxLength: 300
                        pattern: ^https?://([A-Za-z0-9][-A-Za-z0-9.]*|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?/?$
                      region:
                        description: The bucket's region. Left out, the server is asked.
                        type: string
                        maxLength: 63
                        pattern: ^[A-Za-z0-9][-A-Za-z0-9_]*$
                  secretName:
                    description: A Secret with `RESTIC_PASSWORD`, and any of `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY`, `AWS_SESSION_TOKEN` and `ca.crt`.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
              image:
                description: An image with restic 0.18 or later, jq and a shell. Defaults to Docker Hub's `restic/restic:0.18.1`.
                type: string
                maxLength: 512
                x-kubernetes-validations:
                - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                  message: must be an image reference, such as nginx:stable-alpine
              dumps:
                description: Commands whose output a backup saves, such as a database's dump. In a restore, each gets the dump of its name as its input.
                type: array
                items:
                  type: object
                  required:
                  - name
                  - image
                  - command
                  properties:
                    name:
                      description: The dump's name in a snapshot.
                      type: string
                      maxLength: 40
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    image:
                      description: An image with the command, and with `sh`.
                      type: string
                      maxLength: 512
                      x-kubernetes-validations:
                      - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                        message: must be an image reference, such as nginx:stable-alpine
                    command:
                      description: The program and its arguments, taken as they are. For variables, use `sh -c`.
                      type: array
                      items:
                        type: string
                        maxLength: 65536
                      minItems: 1
                      maxItems: 64
                    env:
                      description: Its variables.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        required:
                        - name
                        properties:
                          name:
                            description: Its name.
                            type: string
                    envFrom:
                      description: Its sources of variables.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                maxItems: 8
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              pod:
                description: Settings of the Jobs' pods.
                type: object
                properties:
                  labels:
                    description: More labels. Ours stay.
                    type: object
                    additionalProperties:
                      type: string
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                    nullable: true
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
                    - rule: self.all(key, !key.startsWith('nginxinstaller.dev/'))
                      message: keys under nginxinstaller.dev/ belong to the operator
                  annotations:
                    description: More annotations. They replace ours for Istio, Linkerd and Karpenter.
                    type: object
                    additionalProperties:
                      type: string
                    nullable: true
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a name of at most 63 letters, digits, '-', '_' or '.', with an optional DNS prefix and '/'
                    - rule: self.all(key, !key.startsWith('nginxinstaller.dev/'))
                      message: keys under nginxinstaller.dev/ belong to the operator
                  serviceAccountName:
                    description: Their account. Left out, they get no token.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  nodeSelector:
                    description: Labels that their node must have.
                    type: object
                    additionalProperties:
                      type: string
                  tolerations:
                    description: Taints that they tolerate.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  securityContext:
                    description: Merged over the pod's, which has the site's user and groups.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: Requests and limits of each container. Left out, each requests 10m of CPU and 32Mi of memory.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
              snapshot:
                description: An id, or `latest`.
                type: string
                pattern: ^(latest|[0-9a-f]{8,64})$
                default: latest
              site:
                description: The name to create. Left out, the one that was saved.
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
              storageClassName:
                description: For the new claims. Left out, each has the class that it had.
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
            x-kubernetes-validations:
            - rule: self == oldSelf
              message: can't change, so create another NginxRestore
          status:
            description: How far it has come.
            type: object
            properties:
              observedGeneration:
                type: integer
                format: int64
                description: The generation that this status describes.
              conditions:
                description: '`Ready` is always present. The others are present only while true.'
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
                items:
                  type: object
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  properties:
                    type:
                      type: string
                      description: Name of the condition.
                    status:
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      description: The cause, as one word.
                    message:
                      type: string
                      description: The cause, in the words of whatever failed.
                    observedGeneration:
                      type: integer
                      format: int64
                      description: The generation that it describes.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When `status` last changed.
              snapshot:
                type: string
                description: The id of the snapshot that was read.
              site:
                type: string
                description: The name of the site that it creates.
              notes:
                type: array
                items:
                  type: string
                description: What was left out or renamed.
              filesRestored:
                type: boolean
                description: Whether the new claims have their files.
              dumps:
                type: array
                items:
                  type: object
                  properties:
                    name:
                      description: Its name.
                      type: string
                    jobUid:
                      description: The Job that was last allowed to load it.
                      type: string
                    feedings:
                      description: How often its command may have begun.
                      type: integer
                      format: int64
                    fed:
                      description: Whether its command has succeeded.
                      type: boolean
                    failure:
                      description: Why that Job failed.
                      type: string
                description: The dumps whose turn has come.
              siteCreated:
                type: boolean
                description: Whether the NginxInstaller has been created.
              applied:
                type: string
                description: A digest of each child as it was last applied, which spares a restarted operator the writes.
              completionTime:
                type: string
                format: date-time
                description: When it ended. Nothing is done after that.
---
# Source: nginx-installer/templates/crd.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nginxpreviews.nginxinstaller.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: nginxinstaller.dev
  scope: Namespaced
  names:
    kind: NginxPreview
    listKind: NginxPreviewList
    plural: nginxpreviews
    singular: nginxpreview
    shortNames:
    - ngp
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Site
      type: string
      jsonPath: .spec.site
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Attention
      type: string
      jsonPath: .status.attention
    - name: URL
      type: string
      jsonPath: .status.url
    - name: Expires
      type: string
      jsonPath: .spec.expires
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      priority: 1
      jsonPath: .status.conditions[?(@.type=="Ready")].message
    schema:
      openAPIV3Schema:
        description: Runs a site's current spec with other content, under a host of its own.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The preview that should run. It makes and owns an NginxInstaller of its own name.
            type: object
            required:
            - site
            - content
            properties:
              site:
                description: The NginxInstaller in this namespace whose spec it copies.
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                x-kubernetes-validations:
                - rule: self == oldSelf
                  message: can't be changed
              content:
                description: One source, in place of the site's.
                type: object
                properties:
                  files:
                    description: Text files by path, such as `css/site.css`. Together at most 1 MiB.
                    type: object
                    additionalProperties:
                      type: string
                    maxProperties: 1000
                    x-kubernetes-validations:
                    - rule: self.all(path, !path.matches('^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'))
                      message: a file's path must be relative, with no empty, '.' or '..' segment
                  configMap:
                    description: Files from a ConfigMap, binary data included.
                    type: object
                    required:
                    - name
                    properties:
                      name:
                        description: Name of the ConfigMap.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      items:
                        description: Which keys become which files. Left out, each key is a file of that name.
                        type: array
                        items:
                          type: object
                          required:
                          - key
                          - path
                          properties:
                            key:
                              description: The key.
                              type: string
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                            path:
                              description: The file's relative path.
                              type: string
                              maxLength: 255
                              x-kubernetes-validations:
                              - rule: '!self.matches(''^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'')'
                                message: must be relative, with no empty, '.' or '..' segment
                        maxItems: 1000
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                        - path
                  persistentVolumeClaim:
                    description: Files from a claim, mounted read-only.
                    type: object
                    required:
                    - claimName
                    properties:
                      claimName:
                        description: Name of the claim.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      subPath:
                        description: The folder in it to serve.
                        type: string
                        maxLength: 255
                        x-kubernetes-validations:
                        - rule: '!self.matches(''^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'')'
                          message: must be relative, with no empty, '.' or '..' segment
                  image:
                    description: Files copied out of another image, which must have `cp` unless `copyWith` is set.
                    type: object
                    required:
                    - reference
                    properties:
                      reference:
                        description: The image.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                        - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                          message: must be an image reference, such as nginx:stable-alpine
                      path:
                        description: The folder in it to serve.
                        type: string
                        maxLength: 255
                        pattern: ^/[^[:cntrl:]]+$
                        default: /usr/share/nginx/html
                      copyWith:
                        description: For an image with no `cp`, an image with a static BusyBox that lends it one, such as Docker Hub's `library/busybox:musl`.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                        - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                          message: must be an image reference, such as nginx:stable-alpine
                  archive:
                    description: Files from a `.tar.gz` or `.zip` that each pod downloads when it starts.
                    type: object
                    required:
                    - url
                    - sha256
                    properties:
                      url:
                        description: Address of the archive.
                        type: string
                        maxLength: 2048
                        x-kubernetes-validations:
                        - rule: self.matches('^https?://[A-Za-z0-9\\[][^@/?# ]*/[[:graph:]]*$')
                          message: must be an http or https address, with any login in secretName
                      sha256:
                        description: The archive's checksum, so that every pod gets the same files.
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                        - rule: self.matches('^[0-9a-fA-F]{64}$')
                          message: must be the 64 characters that sha256sum prints
                      path:
                        description: The folder in the archive to serve.
                        type: string
                        maxLength: 255
                        x-kubernetes-validations:
                        - rule: '!self.matches(''^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'')'
                          message: must be relative, with no empty, '.' or '..' segment
                      secretName:
                        description: A Secret with `username` and `password` or with `token`, and `ca.crt` for a private CA.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      image:
                        description: An image with Python 3.12 or later. Defaults to Docker Hub's `library/python:3.13-slim`.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                        - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                          message: must be an image reference, such as nginx:stable-alpine
                      resources:
                        description: Requests and limits of the container that downloads.
                        type: object
                        properties:
                          requests:
                            description: What the scheduler reserves, by resource name.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                            maxProperties: 8
                          limits:
                            description: The most that the container may use, by resource name.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                            maxProperties: 8
                        x-kubernetes-validations:
                        - rule: '!has(self.requests) || !has(self.limits) || [''cpu'', ''memory''].all(r, !(r in self.requests) || !(r in self.limits) || !quantity(string(self.requests[r])).isGreaterThan(quantity(string(self.limits[r]))))'
                          message: a request must not be greater than its limit
                  git:
                    description: Files from a git repository, with its submodules and LFS files.
                    type: object
                    required:
                    - url
                    properties:
                      url:
                        description: Address of the repository.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                        - rule: self.matches('^((https?|git)://[A-Za-z0-9\\[][^@/ ]*/|ssh://[A-Za-z0-9_][^/ ]*/|[A-Za-z0-9_][-\\w.]*@[A-Za-z0-9][-\\w.]*:)[[:graph:]]+$')
                          message: must be an http, https, git or ssh address, with any login in secretName
                      ref:
                        description: A branch, a tag or a full commit hash.
                        type: string
                        maxLength: 255
                        pattern: ^[^-+:*?\[\\^~ [:cntrl:]][^:*?\[\\^~ [:cntrl:]]*$
                        default: HEAD
                      path:
                        description: The folder in the repository to serve.
                        type: string
                        maxLength: 255
                        x-kubernetes-validations:
                        - rule: '!self.matches(''^$|^/|/$|//|^[.][.]|(^|/)[.][.]?(/|$)|[[:cntrl:]]'')'
                          message: must be relative, with no empty, '.' or '..' segment
                      secretName:
                        description: A Secret with `username` and `password`, `ca.crt`, or `ssh-privatekey` and `known_hosts`.
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      interval:
                        description: How often the ref is fetched.
                        type: string
                        maxLength: 16
                        pattern: ^([0-9]{1,5}[hms])+$
                        x-kubernetes-validations:
                        - rule: duration(self) >= duration('1s') && duration(self) <= duration('24h')
                          message: must be between 1s and 24h
                        default: 60s
                      image:
                        description: An image with git and a shell. Defaults to Docker Hub's `alpine/git:v2.49.1`.
                        type: string
                        maxLength: 512
                        x-kubernetes-validations:
                        - rule: self.matches('^[A-Za-z0-9\\[][-A-Za-z0-9._:/@\\]]*$')
                          message: must be an image reference, such as nginx:stable-alpine
                      resources:
                        description: Requests and limits of the git containers.
                        type: object
                        properties:
                          requests:
                            description: What the scheduler reserves, by resource name.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                            maxProperties: 8
                          limits:
                            description: The most that the container may use, by resource name.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              minimum: 0
                              maxLength: 32
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$
                            maxProperties: 8
                        x-kubernetes-validations:
                        - rule: '!has(self.requests) || !has(self.limits) || [''cpu'', ''memory''].all(r, !(r in self.requests) || !(r in self.limits) || !quantity(string(self.requests[r])).isGreaterThan(quantity(string(self.limits[r]))))'
                          message: a request must not be greater than its limit
                      pinCommits:
                        description: The operator follows the ref, and each commit is a revision. With `false` and no `assets`, each pod follows the ref by itself.
                        type: boolean
                        default: true
                x-kubernetes-validations:
                - rule: '[has(self.files), has(self.configMap), has(self.persistentVolumeClaim), has(self.image), has(self.archive), has(self.git)].filter(given, given).size() == 1'
                  message: needs exactly one of files, configMap, persistentVolumeClaim, image, archive, git
              label:
                description: What comes before the site's `previews.domain`. Defaults to its name.
                type: string
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
              expires:
                description: When the operator deletes it. Left out, never.
                type: string
                format: date-time
          status:
            description: What the operator last saw.
            type: object
            default:
              observedGeneration: -1
            properties:
              observedGeneration:
                description: The generation that this status describes, or -1 before the first pass.
                type: integer
                format: int64
              conditions:
                description: '`Ready` is always present. The others are present only while true.'
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
                items:
                  type: object
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  properties:
                    type:
                      type: string
                      description: Name of the condition.
                    status:
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      description: Whether it holds.
                    reason:
                      type: string
                      description: The cause, as one word.
                    message:
                      type: string
                      description: The cause, in the words of whatever failed.
                    observedGeneration:
                      type: integer
                      format: int64
                      description: The generation that it describes.
                    lastTransitionTime:
                      type: string
                      format: date-time
                      description: When `status` last changed.
              attention:
                type: string
                description: Which of `Pinned`, `Suspended`, `Degraded` and `UpdatePending` hold. Absent if none does.
              url:
                type: string
                description: The most public address known.


---
# Source: nginx-installer/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nginx-installer
  labels:
    app.kubernetes.io/name: nginx-installer
    app.kubernetes.io/instance: nginx-installer
    app.kubernetes.io/version: "0.1.0"
rules:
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
  # The children.
  - apiGroups: [""]
    resources: [configmaps, secrets, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["apps"]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["rbac.authorization.k8s.io"]
    resources: [rolebindings]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["networking.k8s.io"]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [httproutes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["autoscaling"]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["policy"]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["monitoring.coreos.com"]
    resources: [podmonitors]
    verbs: [get, list, watch, create, patch, delete]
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
  # The kubelet's Events tell why a pod is not ready.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, list]
---
# Source: nginx-installer/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nginx-installer-view
  labels:
    app.kubernetes.io/name: nginx-installer
    app.kubernetes.io/instance: nginx-installer
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers, nginxinstallers/status, nginxinstallers/scale]
    verbs: [get, list, watch]
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxbackups, nginxbackups/status, nginxrestores, nginxrestores/status, nginxpreviews, nginxpreviews/status]
    verbs: [get, list, watch]
---
# Source: nginx-installer/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nginx-installer-edit
  labels:
    app.kubernetes.io/name: nginx-installer
    app.kubernetes.io/instance: nginx-installer
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers, nginxbackups, nginxrestores, nginxpreviews]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [nginxinstaller.dev]
    resources: [nginxinstallers/scale]
    verbs: [update, patch]

---
# Source: nginx-installer/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nginx-installer
  labels:
    app.kubernetes.io/name: nginx-installer
    app.kubernetes.io/instance: nginx-installer
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nginx-installer}
subjects:
  - {kind: ServiceAccount, name: nginx-installer, namespace: "nginx-installer"}
---
# Source: nginx-installer/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nginx-installer-lease
  namespace: nginx-installer
  labels:
    app.kubernetes.io/name: nginx-installer
    app.kubernetes.io/instance: nginx-installer
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, patch]
---
# Source: nginx-installer/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nginx-installer-lease
  namespace: nginx-installer
  labels:
    app.kubernetes.io/name: nginx-installer
    app.kubernetes.io/instance: nginx-installer
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nginx-installer-lease}
subjects:
  - {kind: ServiceAccount, name: nginx-installer, namespace: "nginx-installer"}

---
# Source: nginx-installer/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nginx-installer
  namespace: nginx-installer
  labels:
    app.kubernetes.io/name: nginx-installer
    app.kubernetes.io/instance: nginx-installer
    app.kubernetes.io/version: "0.1.0"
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
        app.kubernetes.io/version: "0.1.0"
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    spec:
      serviceAccountName: nginx-installer
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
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
          image: "localhost:5000/nginx-installer:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --listen=:8080
            - --leader-elect
            - --lease-name=nginx-installer
            - --log-format=text
            - --updates-at-once=5
          ports:
            - {name: metrics, containerPort: 8080}
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 1, failureThreshold: 120}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 20, timeoutSeconds: 10}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
