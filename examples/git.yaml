apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata:
  name: docs
spec:
  service: {type: NodePort}
  content:
    git:
      url: https://example.com/site.git
      ref: main
      path: public
      interval: 60s
