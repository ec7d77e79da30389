# Each file NAME.COMMIT here is what that commit stored for the spec NAME. Where a ref is pinned, its commit was "a" * 40.
# workloads.COMMIT.json has a digest of the pods and objects that it made of each, with the assets of each other.
# It leaves out the Secret with a copy of an in-place revision's credentials, which no pod mounts and which is no longer kept.
files: {content: {files: {index.html: one, assets/a.js: a}, assets: [/assets]}}
files-in-place: {content: {files: {index.html: two, assets/b.js: b}, assets: [/assets]}, rollout: {inPlace: true}}
claim: {content: {persistentVolumeClaim: {claimName: files, subPath: site}}}
image: {content: {image: {reference: "shop:1", path: /$site}, assets: [/assets], spa: true}}
scratch-image: {content: {image: {reference: "shop:1", copyWith: busybox}}, pod: {helperResources: {limits: {memory: 50Mi}}}}
archive: {content: {archive: {url: "https://example.com/a.zip", sha256: "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08", secretName: login}}}
followed-ref: {content: {git: {url: "https://example.com/a.git", path: dist, pinCommits: false}, assets: [/assets]}}
pinned-commit: {content: {git: {url: "git@example.com:a.git", secretName: login, pinCommits: true}, assets: [/assets]}}
commit-in-place:
  content: {git: {url: "git@example.com:a.git", secretName: login, pinCommits: true}, assets: [/assets]}
  rollout: {inPlace: true}
  routes: [{path: /rpc, proxy: {url: "https://rpc.example", grpc: true}}]
  tls: {certificates: [{secretName: tls}]}
own-servers-in-place: {config: {configMaps: [{name: own}]}, rollout: {inPlace: true}}
nginx-image: {image: "shop:1", content: {assets: [/assets]}}
