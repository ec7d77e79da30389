apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata:
  name: static
spec:
  service: {type: NodePort}
  content:
    files:
      index.html: |
        <link rel="stylesheet" href="/css/site.css">
        <h1>Hello</h1>
      css/site.css: |
        h1 { font-family: sans-serif }
  routes:
    - {path: /css, responseHeaders: {Cache-Control: max-age=3600}}
    - {path: /home, redirect: {to: /, code: 301}}
