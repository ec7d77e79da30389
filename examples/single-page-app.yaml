apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata:
  name: app
spec:
  service: {type: NodePort}
  content:
    spa: true
    files:
      index.html: <div id="app"></div>
  routes:
    - {path: /api, proxy: {service: api, port: http, stripPrefix: true}}
---
# Stands in for your API.
apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata:
  name: api
spec:
  routes:
    - path: /users
      respond: {body: '["ann"]'}
      responseHeaders: {Content-Type: application/json}
