# What the scripts that change a running nginx have in common. It is sourced.
# shellcheck shell=sh disable=SC2034,SC2154
# Only a pod that takes revisions in place has this.
live=/etc/nginx-installer/live
work=/etc/nginx-installer/work
[ ! -d $live ] || work=/etc/nginx/.in-place
# The volume with the version of the credentials. A pod with passwords alone needs no second one.
credentials=/etc/nginx-installer/credentials passwords=/etc/nginx/auth
[ -d $credentials ] || credentials=$passwords
max_old_configurations=10

# report revision|credentials VERSION STATE [WHY] tells the operator, through the log of reports.sh.
report() {
    subject=$1
    shift
    touch "$work/revision-report" "$work/credentials-report"
    printf '%s\n' "$*" >"$work/$subject-report"
    printf '%s|%s\n' "$(cat "$work/revision-report")" "$(cat "$work/credentials-report")" >"$work/last-report"
    [ ! -p "$work/reports" ] || cat "$work/last-report" 1<>"$work/reports"
}

# Sets `delivered`. The kubelet refreshes the certificates' volume and the passwords' one by one.
read_version() {
    [ -e "$credentials/.version" ] && read -r delivered <"$credentials/.version" || return 1
    [ ! -e "$passwords/.version" ] || { read -r other <"$passwords/.version" && [ "$other" = "$delivered" ]; }
}

# point LINK TARGET swaps a link in one step.
point() {
    ln -sfn "$2" "${1%/*}/.next"
    mv -fT "${1%/*}/.next" "$1"
}

test_configuration() { (cd /tmp/nginx-installer && nginx -c /etc/nginx/nginx.conf -q -t); }

# children PARENT TITLE prints those of a process's children that are nginx, with a title of this pattern.
children() {
    for process in /proc/[0-9]*; do
        read -r pid _ _ parent _ <"$process/stat" || continue
        [ "$parent" = "$1" ] || continue
        read -r title <"$process/cmdline" || true
        # shellcheck disable=SC2254
        case $title in "nginx: "$2) echo "$pid" ;; esac
    done 2>/dev/null
}

# Prints the workers that take new connections.
workers() { children "$master" "worker process"; }

reload_obstacle() {
    # configure.sh leaves this empty for an nginx that lacks the directive.
    if [ -e /tmp/nginx-installer/keepalive_min_timeout.conf ] && [ ! -s /tmp/nginx-installer/keepalive_min_timeout.conf ]; then
        echo "an nginx before 1.27.4 drops idle connections when it reloads"
    fi
}

# nginx answers no signal. A reload has worked when other workers have taken over.
reload() {
    before=$(workers)
    kill -HUP "$master"
    for _ in $(seq 100); do
        sleep 0.1
        now=$(workers)
        if [ -n "$now" ] && ! echo "$now" | grep -qxF "$before"; then
            # shellcheck disable=SC2086
            echo $before >>"$work/old-workers"
            rm -f "$work/reload-due"
            end_the_oldest_workers
            return 0
        fi
    done
    return 1
}

# Old workers stay until their last connection ends, which for a WebSocket may be never.
end_the_oldest_workers() {
    lingering=$(children "$master" "worker process is shutting down" | tr '\n' ' ')
    awk -v lingering=" $lingering" '{
        left = ""
        for (i = 1; i <= NF; i++) if (index(lingering, " " $i " ")) left = left " " $i
        if (left) print left
    }' "$work/old-workers" >"$work/lingering"
    mv "$work/lingering" "$work/old-workers"
    if [ "$(wc -l <"$work/old-workers")" -gt $max_old_configurations ]; then
        # shellcheck disable=SC2046
        kill -TERM $(head -n 1 "$work/old-workers") || true
    fi
}
