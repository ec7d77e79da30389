# Completes the configuration, prepares the files, and runs nginx.
# shellcheck shell=sh disable=SC2154
set -eu
installer=/etc/nginx/installer
# It sets the lower-case variables that this script does not.
# shellcheck source=/dev/null
. $installer/settings.sh
trap 'exit 0' TERM QUIT INT
mkdir -p /tmp/nginx-installer
cd /tmp/nginx-installer
ln -sf /dev/stdout /var/log/nginx/access.log
ln -sf /dev/stderr /var/log/nginx/error.log

# Some runtimes allow 1,024 open files unless a process asks for more. Every shell in use has these options.
# shellcheck disable=SC3045
ulimit -S -n "$(ulimit -H -n)" || true

# shellcheck source=/dev/null
. $installer/configure.sh

# nginx serves the web root as it is until the copies are there, so it need not wait long for them.
if [ -n "$prepare_by" ]; then
    sleep 20 &
    patience=$!
    {
        sh $installer/prepare-files.sh "$prepare_by" /usr/share/nginx/html || true
        kill $patience 2>/dev/null || true
        [ "$prepare_by" != copy ] || sh $installer/prepare-files.sh compress /usr/share/nginx/html
    } &
    wait $patience 2>/dev/null || true
fi

[ ! -e $installer/rotate-requests.sh ] || sh $installer/rotate-requests.sh start
[ ! -e $installer/watch.sh ] || sh $installer/certificates.sh update >/dev/null || true

# Whatever signal the image asks for, nginx gets the one on which it finishes its requests.
nginx -c /etc/nginx/nginx.conf &
master=$!
[ ! -e $installer/watch.sh ] || sh $installer/watch.sh $master &
[ ! -e $installer/rotate-requests.sh ] || sh $installer/rotate-requests.sh $master &
trap 'kill -QUIT $master' TERM QUIT INT
while true; do
    wait $master && code=0 || code=$?
    kill -0 $master 2>/dev/null || exit "$code"
done
