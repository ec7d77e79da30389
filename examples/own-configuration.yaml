apiVersion: v1
kind: ConfigMap
metadata:
  name: own
data:
  default.conf: |
    server {
        listen 80 default_server;
        server_name _;
        access_log /var/log/nginx/access.log main;
        location / { return 200 "pasted"; }
        location ~ \.php$ { include fastcgi_params; fastcgi_pass 127.0.0.1:9000; }
    }
---
apiVersion: nginxinstaller.dev/v1
kind: NginxInstaller
metadata:
  name: own
spec:
  service: {type: NodePort}
  config:
    configMaps: [{name: own}]
