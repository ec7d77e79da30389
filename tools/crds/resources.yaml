# What each CRD has besides the fields of its spec. A part of a status that has no type here gets it from `_TYPED_STATUS`.
NginxInstaller:
  description: Installs nginx, keeps it as specified, and removes it when deleted.
  shortNames: [ngi]
  subresources:
    scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}
  additionalPrinterColumns:
    - &Ready {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    - &Reason {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
    - &Attention {name: Attention, type: string, jsonPath: .status.attention}
    - {name: Available, type: integer, jsonPath: .status.availableReplicas}
    - &URL {name: URL, type: string, jsonPath: .status.url}
    - {name: Node port, type: integer, jsonPath: .status.nodePort}
    - &Age {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    - &Message {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
  spec: {description: The site that should run. Every field is optional., default: {}}
  status:
    description: What the operator last saw.
    type: object
    default: {observedGeneration: -1}
    properties:
      observedGeneration: &observedGeneration
        description: The generation that this status describes, or -1 before the first pass.
        type: integer
        format: int64
      conditions: &conditions
        description: "`Ready` is always present. The others are present only while true."
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [type]
        items:
          type: object
          required: [type, status, reason, message, lastTransitionTime]
          properties:
            type: {type: string, description: Name of the condition.}
            status: {type: string, enum: ["True", "False", Unknown], description: Whether it holds.}
            reason: {type: string, description: "The cause, as one word."}
            message: {type: string, description: "The cause, in the words of whatever failed."}
            observedGeneration: {type: integer, format: int64, description: The generation that it describes.}
            lastTransitionTime: {type: string, format: date-time, description: When `status` last changed.}
      attention: &attention {type: string, description: "Which of `Pinned`, `Suspended`, `Degraded` and `UpdatePending` hold. Absent if none does."}
      refreshed: {type: string, description: "The annotation `nginxinstaller.dev/refresh`, once this status is newer than it and than a lookup of the git ref."}
      replicas: {type: integer, format: int32, description: Pods that exist.}
      readyReplicas: {type: integer, format: int32, description: Pods that pass their readiness probe.}
      availableReplicas: {type: integer, format: int32, description: Pods that have been ready long enough to count.}
      selector: {type: string, description: "The pods' label selector, for the scale subresource."}
      url: &url {type: string, description: The most public address known.}
      nodePort: {type: integer, format: int32, description: The node port for plain HTTP.}
      httpsNodePort: {type: integer, format: int32, description: The node port for TLS.}
      revision:
        description: Hashes of all that decides what a pod serves.
        type: object
        properties:
          desired: {type: string, description: What the spec asks for. Absent if it can't be rendered.}
          serving: {type: string, description: The last one that was fully rolled out.}
      previewUrl: {type: string, description: Where the revision that waits for promotion answers.}
      history: {description: "The revisions that are kept, newest first."}
      configMapName: {type: string, description: The ConfigMap with the configuration being served.}
      rollout:
        description: What a rollout has to remember across a restart of the operator.
        properties:
          # Without this, the API server would drop it before `migrations/stored_status.py` could read it.
          first: {type: object, x-kubernetes-preserve-unknown-fields: true, description: Moved to `trials` when the operator reads it.}
      services: {description: "The addresses that the Services have, and get back if they are deleted."}
      applied: &applied {type: string, description: "A digest of each child as it was last applied, which spares a restarted operator the writes."}
      healedObjects:
        description: A release's objects that are watched and healed. If Helm's record is lost, deletion removes only these.
        type: array
        items: {type: string}
      helm:
        description: The deployed revision of the Helm release.
        type: object
        properties:
          release: {type: string, description: Name of the release.}
          chart: {type: string, description: Name of the chart.}
          version: {type: string, description: "Version of the chart, which is what a range resolved to."}
          revision: {type: integer, description: Helm's revision number.}
          notHealed:
            description: Objects that no watch covers. They are checked and restored every ten minutes.
            type: array
            items: {type: string}

NginxPreview:
  description: Runs a site's current spec with other content, under a host of its own.
  shortNames: [ngp]
  additionalPrinterColumns:
    - {name: Site, type: string, jsonPath: .spec.site}
    - *Ready
    - *Reason
    - *Attention
    - *URL
    - {name: Expires, type: string, jsonPath: .spec.expires}
    - *Age
    - *Message
  spec: {description: The preview that should run. It makes and owns an NginxInstaller of its own name.}
  status:
    description: What the operator last saw.
    type: object
    default: {observedGeneration: -1}
    properties: {observedGeneration: *observedGeneration, conditions: *conditions, attention: *attention, url: *url}

NginxBackup:
  description: Saves a site to S3, with what it refers to, its claims' files and its dumps.
  shortNames: [ngb]
  additionalPrinterColumns:
    - *Ready
    - *Reason
    - {name: Site, type: string, jsonPath: .spec.site}
    - {name: Schedule, type: string, jsonPath: .spec.schedule}
    - {name: Last success, type: date, jsonPath: .status.lastSuccessTime}
    - {name: Last verified, type: date, jsonPath: .status.lastVerifiedTime}
    - *Age
    - *Message
  spec: {description: "What is saved, where and when."}
  status:
    description: What the runs have come to.
    type: object
    properties:
      observedGeneration: {type: integer, format: int64, description: The generation that this status describes.}
      conditions: *conditions
      applied: *applied
      lastSuccessTime: {type: string, format: date-time, description: When the last run that saved a whole snapshot ended.}
      lastVerifiedTime: {type: string, format: date-time, description: When the last run that also restored and compared it ended.}
      snapshots:
        description: Up to 20 of those that were kept after that run, newest first.
        type: array
        items:
          type: object
          required: [id, time, bytes]
          properties:
            id: {type: string, description: Its id in restic.}
            time: {type: string, format: date-time, description: When it was begun.}
            bytes: {type: integer, format: int64, description: The size of its files.}
            shrunk: {type: string, description: "On the newest: each claim or dump that has lost over half of its bytes or files, and not got them back."}
      lastRun:
        description: The last run that ended.
        type: object
        required: [job, time]
        properties:
          job: {type: string, description: Its Job.}
          time: {type: string, format: date-time, description: When it ended.}
          inputs: {type: string, description: A digest of its settings.}
          failures: {type: integer, description: "How many runs in a row have failed, up to this one."}
          message: {type: string, description: "Why it failed, or why it pruned nothing."}

NginxRestore:
  description: Creates a site from a snapshot, once, and overwrites nothing.
  shortNames: [ngr]
  additionalPrinterColumns:
    - *Ready
    - *Reason
    - {name: Site, type: string, jsonPath: .status.site}
    - {name: Snapshot, type: string, jsonPath: .status.snapshot}
    - *Age
    - *Message
  spec: {description: "What is restored, and from where."}
  status:
    description: How far it has come.
    type: object
    properties:
      observedGeneration: {type: integer, format: int64, description: The generation that this status describes.}
      conditions: *conditions
      snapshot: {type: string, description: The id of the snapshot that was read.}
      site: {type: string, description: The name of the site that it creates.}
      notes: {type: array, items: {type: string}, description: What was left out or renamed.}
      filesRestored: {type: boolean, description: Whether the new claims have their files.}
      dumps: {description: The dumps whose turn has come.}
      siteCreated: {type: boolean, description: Whether the NginxInstaller has been created.}
      applied: *applied
      completionTime: {type: string, format: date-time, description: When it ended. Nothing is done after that.}
