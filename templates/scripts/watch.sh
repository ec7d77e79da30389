# watch.sh MASTER
#
# Runs beside the nginx of this process id. It takes each new version of the credentials and, in a pod that
# takes changes in place, of the revision.
# shellcheck shell=sh disable=SC2154
set -eu
scripts=${0%/*} master=$1
# shellcheck source=/dev/null
. "$scripts/running-nginx.sh"
rm -f "$work/old-workers" "$work/reload-due" "$work/silence"

# Starting `sleep` several times a second would cost more than an idle nginx. dash has no other way.
# shellcheck disable=SC3045
if echo | read -r -t 0.1 _ 2>/dev/null; then
    mkfifo "$work/silence"
    pause() { read -r -t 0.1 _ <>"$work/silence" || true; }
else
    pause() { sleep 0.7; }
fi

# Fails if it should be repeated. nginx reads passwords for each request, so only certificates need work.
take_credentials() {
    if ! refusal=$(sh "$scripts/certificates.sh" update); then
        report credentials "$1" busy
        return 1
    elif [ -n "$refusal" ]; then
        report credentials "$1" invalid "$refusal"
    elif [ ! -e "$work/reload-due" ]; then
        report credentials "$1" serving
    elif [ -n "$(reload_obstacle)" ]; then
        report credentials "$1" refused "$(reload_obstacle)"
    elif test_configuration && reload; then
        report credentials "$1" serving
    else
        report credentials "$1" busy
        return 1
    fi
}

until [ -n "$(workers)" ]; do pause; done
revision='' taken='' pauses_to_retry=0
while true; do
    if [ -d "$live" ] && [ ! -e "$live/..data/version-$revision" ]; then
        if revision=$(sh "$scripts/in-place-switch.sh" "$master"); then taken=''; else sleep 0.5; fi
    fi
    if read_version; then
        if [ "$delivered" != "$taken" ] || [ $pauses_to_retry -eq 1 ]; then
            take_credentials "$delivered" && pauses_to_retry=0 || pauses_to_retry=30
            taken=$delivered
        fi
    fi
    [ $pauses_to_retry -le 1 ] || pauses_to_retry=$((pauses_to_retry - 1))
    pause
done
