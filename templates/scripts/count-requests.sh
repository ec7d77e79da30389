# Runs beside nginx, and adds what is new in the files of rotate-requests.sh to the file `metrics`, each second.
#
# That file also says how far the logs have been read, and is replaced in one step. So a request counts once,
# at whatever moment this is killed.
# shellcheck shell=sh
set -u
umask 022
export LC_ALL=C
program=${0%/*}/count-requests.awk
cd /var/cache/nginx-installer-requests || exit 1
# The pod would stop being Ready if this ended. So no error ends it, and no signal unless the preStop hook has run.
rm -f stopping
trap '[ ! -e stopping ] || exit 0' TERM QUIT INT

# catch_up FILE fails unless it has counted all that the file had.
catch_up() {
    number=${1%.*}
    read -r _ _ last_number offset batch <metrics
    [ "$number" = "$last_number" ] || offset=0
    size_and_time=$(stat -c '%s %Y' "$1" 2>/dev/null) || return 1
    [ "${size_and_time% *}" -gt "$offset" ] || return 0
    quiet_seconds=1
    # nginx may be in the middle of a line. The dot ends that one, which is then left for the next round.
    { tail -c +$((offset + 1)) "$1" 2>/dev/null && echo . || echo incomplete; } |
        awk -v number="$number" -v offset="$offset" -v batch=$((batch + 1)) -v now="${size_and_time#* }" \
            -f "$program" && mv -f next-metrics metrics
}

[ -s metrics ] || echo "# read 0 0 0" >metrics
quiet_seconds=0
while true; do
    for file in [0-9]*; do
        catch_up "$file" || break
        if [ "${file#*.}" != closed ]; then
            # This tells a reader of the log that there were no requests, and not just no counter.
            [ $((quiet_seconds % 3)) -ne 0 ] || echo idle
            break
        fi
        rm -f "$file"
    done
    quiet_seconds=$((quiet_seconds + 1))
    sleep 1 &
    wait $!
done
