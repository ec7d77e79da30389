# Pairs of specs. Between them they set every field of the CRD, and the two of a pair differ in each.
exposure:
  - service:
      type: LoadBalancer
      port: 81
      nodePort: 30011
      httpsPort: 444
      httpsNodePort: 30014
      extraPorts: [{name: dns, port: 53, targetPort: 5353, protocol: UDP}]
      labels: {a: "1"}
      annotations: {a: "1"}
      externalTrafficPolicy: Local
      loadBalancerSourceRanges: [192.0.2.0/24]
      ipFamilyPolicy: PreferDualStack
      sessionAffinity: ClientIP
      appProtocol: http
    tls: {certificates: [{secretName: a, hosts: [a.example]}], redirect: true}
    config: {port: 8080, httpsPort: 8443}
    ingress:
      {ingressClassName: a, hosts: [a.example], path: /a, tls: [{hosts: [a.example], secretName: a}], annotations: {a: "1"}}
    httpRoute:
      parentRefs: [{name: a, namespace: a, sectionName: a, port: 81, group: a.example, kind: A}]
      hostnames: [a.example]
    networkPolicy: {from: [{podSelector: {}}]}
  - service:
      type: NodePort
      port: 82
      nodePort: 30012
      httpsPort: 445
      httpsNodePort: 30015
      extraPorts: [{name: raw, port: 54, targetPort: raw, protocol: TCP}]
      labels: {b: "2"}
      annotations: {b: "2"}
      externalTrafficPolicy: Cluster
      ipFamilyPolicy: SingleStack
      sessionAffinity: None
      appProtocol: kubernetes.io/h2c
    tls: {certificates: [{secretName: b, hosts: [b.example]}], redirect: false}
    config: {port: 8081, httpsPort: 8444}
    ingress:
      {ingressClassName: b, hosts: [b.example], path: /b, tls: [{hosts: [b.example], secretName: b}], annotations: {b: "2"}}
    httpRoute:
      parentRefs: [{name: b, namespace: b, sectionName: b, port: 82, group: b.example, kind: B}]
      hostnames: [b.example]
    networkPolicy: {from: [{namespaceSelector: {}}]}

workload:
  - image: nginx:a
    imagePullPolicy: Always
    imagePullSecrets: [{name: a}]
    resources: &small {requests: {cpu: 10m}, limits: {cpu: "1"}}
    strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}
    service: {type: LoadBalancer, loadBalancerClass: example.com/a}
    disruptionBudget: {maxUnavailable: 2}
    metrics: {podMonitor: {labels: {a: "1"}}, image: exporter:a, resources: *small}
    content: {files: {a.html: a}, spa: true}
    pod:
      labels: {a: "1"}
      annotations: {a: "1"}
      nodeSelector: {a: "1"}
      tolerations: [{key: a, operator: Exists}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a}]}}
      topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}]
      priorityClassName: a
      dnsConfig: {searches: [a.example]}
      hostAliases: [{ip: 192.0.2.1, hostnames: [a.example]}]
      serviceAccountName: a
      terminationGracePeriodSeconds: 0
      env: [{name: A, value: a}]
      envFrom: [{configMapRef: {name: a}}]
      volumes: [{name: a, emptyDir: {}}, {name: b, emptyDir: {}}]
      volumeMounts: [{name: a, mountPath: /a}]
      initContainers:
        - &a {name: a, image: a, env: [{name: A}], envFrom: [{secretRef: {name: a}}], volumeMounts: [{name: a, mountPath: /a}]}
      sidecars: [{<<: *a, name: side-a}]
      readinessProbe: &tcp {tcpSocket: {port: 1}}
      livenessProbe: *tcp
      startupProbe: *tcp
      securityContext: {fsGroup: 1, sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]}
      containerSecurityContext: {runAsUser: 1}
  - image: nginx:b
    imagePullPolicy: Never
    imagePullSecrets: [{name: b}]
    resources: &large {requests: {memory: 64Mi}, limits: {memory: 1Gi}}
    strategy: {rollingUpdate: {maxSurge: 50%, maxUnavailable: 10%}}
    disruptionBudget: {minAvailable: 1}
    metrics: {podMonitor: {labels: {b: "2"}}, image: exporter:b, resources: *large}
    content: {files: {b.html: b}, spa: false}
    pod:
      labels: {b: "2"}
      annotations: {b: "2"}
      nodeSelector: {b: "2"}
      tolerations: [{key: b, operator: Exists}]
      affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: b}]}}
      topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}]
      priorityClassName: b
      dnsConfig: {nameservers: [192.0.2.2]}
      hostAliases: [{ip: 192.0.2.2, hostnames: [b.example]}]
      serviceAccountName: b
      terminationGracePeriodSeconds: 60
      env: [{name: B, valueFrom: {configMapKeyRef: {name: b, key: b}}}]
      envFrom: [{secretRef: {name: b}}]
      volumes: [{name: b, configMap: {name: b}}, {name: a, secret: {secretName: a}}]
      volumeMounts: [{name: b, mountPath: /tmp}]
      initContainers:
        - &b {name: b, image: b, env: [{name: B}], envFrom: [{secretRef: {name: b}}], volumeMounts: [{name: b, mountPath: /b}]}
      sidecars: [{<<: *b, name: side-b}]
      readinessProbe: &command {exec: {command: ["true"]}}
      livenessProbe: *command
      startupProbe: *command
      securityContext: {runAsGroup: 2, sysctls: [{name: kernel.shm_rmid_forced, value: "1"}]}
      containerSecurityContext: {readOnlyRootFilesystem: false}

helpers:
  - {metrics: {}, pod: {helperResources: *small}}
  - {metrics: {}, pod: {helperResources: *large}}

metrics:
  - {metrics: {requests: false, connections: true}}
  - {metrics: {requests: true, connections: false}}

routes:
  - routes:
      - {path: /a, proxy: {service: a, port: 81, stripPrefix: true}, responseHeaders: {A: a}, config: gzip on;}
      - {path: /b, proxy: {url: "http://a.example"}, basicAuth: {secretName: a}}
      - {path: /c, redirect: {to: /a, code: 301}}
      - {path: /d, respond: {code: 201, body: a}}
    content: {configMap: {name: a, items: [{key: a, path: a}]}}
    config: {main: "# a", http: "# a", server: "# a", stream: "# a", configMaps: [{name: a, items: [{key: a, path: a}]}]}
  - routes:
      - {path: /z, proxy: {service: b, port: 82, stripPrefix: false}, responseHeaders: {B: b}, config: gzip off;}
      - {path: /b, proxy: {url: "http://b.example"}, basicAuth: {secretName: b}}
      - {path: /c, redirect: {to: /b, code: 308}}
      - {path: /d, respond: {code: 202, body: b}}
    content: {configMap: {name: b, items: [{key: b, path: b}]}}
    config: {main: "# b", http: "# b", server: "# b", stream: "# b", configMaps: [{name: b, items: [{key: b, path: b}]}]}

site:
  - routes: &routesA
      - {path: /a, spa: true, allowFrom: [192.0.2.1], rateLimit: {perSecond: 1, burst: 1}, config: gzip on;}
      - {path: /a/open, public: true, responseHeaders: {A: a}}
      - path: /b
        basicAuth: {secretName: a, forward: true}
        forwardAuth: {url: "http://a.example", signIn: "https://a.example", copyHeaders: [A], hosts: [a.example]}
        cors: {origins: ["https://a.example"], methods: [PUT], headers: [A], credentials: true}
        proxy:
          url: http://a.example
          timeout: 1s
          maxBodySize: 1Mi
          hostHeader: Client
          requestHeaders: {X-A: a}
          cache: {ttl: 1s, serveStale: true, maxSize: 2Mi}
      - {path: /c, proxy: {service: a, port: 81, stripPrefix: true, streaming: true}}
      - {path: /d, proxy: {service: a, grpc: true}}
      - {path: /e, redirect: {to: /a, code: 301}}
      - {path: /f, exact: true, respond: {code: 201, body: a}}
      - {path: /g, listing: true}
    hosts: [{names: [a.example], folder: a, spa: true, routes: *routesA}]
    content: {files: {a/index.html: a}, cleanUrls: true}
    responseHeaders: {A: a}
    errorPages: [{codes: [404], path: /a.html}]
    maintenance: {body: a, retryAfterSeconds: 1, allowFrom: [192.0.2.1]}
    trustedProxies: [192.0.2.1]
    accessLog: {format: JSON}
  - routes: &routesB
      - {path: /a, spa: false, allowFrom: [192.0.2.2], rateLimit: {perSecond: 2, burst: 2}, config: gzip off;}
      - {path: /a/closed, public: false, responseHeaders: {B: b}}
      - path: /b
        basicAuth: {secretName: b, forward: false}
        forwardAuth: {url: "http://b.example", signIn: "https://b.example", copyHeaders: [B], hosts: [b.example]}
        cors: {origins: ["https://b.example"], methods: [GET], headers: [B], credentials: false}
        proxy:
          url: http://b.example
          timeout: 2s
          maxBodySize: 2Mi
          hostHeader: Upstream
          requestHeaders: {X-B: b}
          cache: {ttl: 2s, serveStale: false, maxSize: 4Mi}
      - {path: /c, proxy: {service: b, port: 82, stripPrefix: false, streaming: false}}
      - {path: /d, proxy: {service: b, grpc: false}}
      - {path: /e, redirect: {to: /b, code: 308}}
      - {path: /f, exact: false, respond: {code: 202, body: b}}
      - {path: /g, listing: false}
    hosts: [{names: [b.example], folder: b, spa: false, routes: *routesB}]
    content: {files: {b/index.html: b}, cleanUrls: false}
    responseHeaders: {B: b}
    errorPages: [{codes: [500], path: /b.html}]
    maintenance: {body: b, retryAfterSeconds: 2, allowFrom: [192.0.2.2]}
    trustedProxies: [192.0.2.2]
    accessLog: {format: None}

claim:
  - {content: {persistentVolumeClaim: {claimName: a, subPath: a}}, strategy: {type: Recreate}, config: {fromImage: true}}
  - {content: {persistentVolumeClaim: {claimName: b, subPath: b}}, strategy: {type: RollingUpdate}, config: {fromImage: false}}

image:
  - {content: {image: {reference: a, path: /a, copyWith: a}, assets: [/a]}, replicas: 2, rollout: {drainSeconds: 0}}
  - {content: {image: {reference: b, path: /b, copyWith: b}, assets: [/b]}, replicas: 3, rollout: {drainSeconds: 60}}

archive:
  - content:
      archive:
        url: https://a.example/a.zip
        sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
        path: a
        secretName: a
        image: a
        resources: *small
  - content:
      archive:
        url: https://b.example/b.tar.gz
        sha256: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
        path: b
        secretName: b
        image: b
        resources: *large

rules:
  - {content: {files: {index.html: a, _redirects: /a /b}, rules: true}}
  - {content: {files: {index.html: b, _redirects: /a /b}, rules: false}}

answers:
  - {content: {image: {reference: a}, types: {a: text/a}, allowNoIndex: false}}
  - {content: {image: {reference: b}, types: {a: text/b}, allowNoIndex: true}}

in-place:
  - {content: {files: {index.html: a}}, rollout: {inPlace: false}}
  - {content: {files: {index.html: b}}, rollout: {inPlace: true}}

git:
  - content: {git: {url: "https://a.example/a", ref: a, path: a, secretName: a, interval: 1m, image: a, resources: *small, pinCommits: false}}
    autoscaling: {minReplicas: 1, maxReplicas: 3, targetCPUUtilizationPercentage: 50}
  - content: {git: {url: "https://b.example/b", ref: b, path: b, secretName: b, interval: 2m, image: b, resources: *large, pinCommits: false}}
    autoscaling: {minReplicas: 2, maxReplicas: 4, targetCPUUtilizationPercentage: 60}
