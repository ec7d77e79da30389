# Runs nginx in a pod that takes changes in place. engines/templates/in_place explains the whole.
#
# It lays out the revision that is being delivered, and hands over to start.sh, which starts watch.sh.
# shellcheck shell=sh disable=SC2154
set -eu
scripts=${0%/*}
# shellcheck source=/dev/null
. "$scripts/running-nginx.sh"
trap 'exit 0' TERM QUIT INT

until [ -d "$work/image" ]; do sleep 0.05; done
rm -f "$work/loaded"
until sh "$scripts/in-place-switch.sh" >/dev/null; do sleep 1; done
exec sh /etc/nginx/installer/start.sh
