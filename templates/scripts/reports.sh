# reports.sh FOLDER
#
# Runs beside nginx. Its log holds only what the pod tells the operator, which no visitor's request can bury.
# shellcheck shell=sh
set -eu
trap 'exit 0' TERM QUIT INT
[ -p "$1/reports" ] || mkfifo "$1/reports"
exec <>"$1/reports"
cat "$1/last-report" 2>/dev/null || true
while read -r line; do printf '%s\n' "$line"; done
