# Generated from deploy/chart by `make generate`.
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
