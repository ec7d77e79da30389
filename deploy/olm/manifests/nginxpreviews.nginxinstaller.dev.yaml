# Generated from deploy/chart by `make generate`.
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
