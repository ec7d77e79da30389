# Generated from deploy/chart by `make generate`.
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
