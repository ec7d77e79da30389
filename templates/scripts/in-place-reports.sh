# Runs beside nginx in a pod that takes changes in place.
#
# It copies the image's /etc/nginx, which a volume hides from the container of nginx, and then runs reports.sh.
# shellcheck shell=sh
set -eu
work=/etc/nginx-installer/etc/.in-place
trap 'exit 0' TERM QUIT INT
mkdir -p $work/copying
if [ ! -d $work/image ]; then
    # nginx has no use for what this user may not read.
    cp -RP /etc/nginx/. $work/copying 2>/dev/null || true
    mv $work/copying $work/image
fi
exec sh "${0%/*}/reports.sh" $work
