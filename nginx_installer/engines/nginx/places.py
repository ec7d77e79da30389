"""Where things are in a site's pod. The scripts in templates/scripts name the same paths."""

ROOT = "/etc/nginx"
MAIN_FILE = f"{ROOT}/nginx.conf"
CONF_D = f"{ROOT}/conf.d"
# The revision's whole ConfigMap is mounted here.
FOLDER = f"{ROOT}/installer"
# configure.sh writes here what only the pod can know.
RUNTIME = "/tmp/nginx-installer"
WEB_ROOT = "/usr/share/nginx/html"
# prepare-files.sh keeps its copies of the content here.
PREPARED = "/var/cache/nginx-installer"
# Other revisions' content, for their assets: the one that served before, and the one that is about to.
KEPT = "/usr/share/nginx-kept"
PREVIOUS_ROOT, INCOMING_ROOT = f"{KEPT}/previous/html", f"{KEPT}/incoming/html"
HEALTH_PORT = 18080
# The logs that count-requests.sh reads, and the metrics that it makes of them.
REQUESTS = "/var/cache/nginx-installer-requests"
REQUESTS_PORT = 9114
