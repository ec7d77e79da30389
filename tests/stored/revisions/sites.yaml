# Each file NAME.COMMIT here is what that commit stored for the spec NAME.
# Secret staff had the line ann:{PLAIN}old.
passwords:
  content: {files: {index.html: one}}
  routes:
    - {path: /admin, basicAuth: {secretName: staff}}
    - {path: /api, proxy: {url: "http://api.example"}, basicAuth: {secretName: staff}}
whole-site:
  routes: [{path: /, basicAuth: {secretName: staff}}]
in-place:
  content: {files: {index.html: one}}
  rollout: {inPlace: true}
  routes: [{path: /admin, basicAuth: {secretName: staff}}]
every-guard:
  config: {server: "location /own { auth_request /check; }"}
  routes:
    - {path: /admin, basicAuth: {secretName: staff}}
    - {path: /admin/open, public: true}
    - {path: /office.v1, allowFrom: [192.0.2.0/24, "2001:db8::/32"]}
    - {path: /api, proxy: {url: "http://api"}, forwardAuth: {url: "http://auth/check"}}
    - {path: /raw/, config: "deny all;"}
  hosts:
    - {names: [a.test, "*.b.test"], folder: a, routes: [{path: /, allowFrom: [10.0.0.0/8], basicAuth: {secretName: staff}}]}
    - {names: [open.test], folder: open}
