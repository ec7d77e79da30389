# rotate-requests.sh start|MASTER
#
# nginx logs each request for count-requests.sh to a file, and not to a pipe, so that it never waits for the
# reader. The link `log` leads to NUMBER.open, which is renamed NUMBER.closed once no worker can add to it.
# `start` begins a new file. With the process id of nginx, this begins another whenever one has grown large.
# shellcheck shell=sh
set -u
cd -P /var/cache/nginx-installer-requests || exit 1
large_bytes=2097152
most_unread_files=32

begin_a_file() {
    last=$(readlink log || echo 1000000000.open)
    next=$((${last%.open} + 1)).open
    touch "$next" && ln -sf "$next" next-log && mv -f next-log log
}

is_open() {
    # shellcheck disable=SC2010
    ls -l /proc/[0-9]*/fd 2>/dev/null | grep -qF "$PWD/$1"
}

close_earlier_files() {
    for file in *.open; do
        [ "$file" = "$next" ] || is_open "$file" || mv "$file" "${file%.open}.closed"
    done
}

# With no reader, the files would fill the node's disk.
drop_unread_files() {
    set -- *.closed
    [ $# -gt $most_unread_files ] || return 0
    echo "nginx-installer: the request counter is too far behind, so some requests are not counted" >&2
    rm -f "$1"
}

if [ "$1" = start ]; then
    begin_a_file && close_earlier_files
    exit
fi
master=$1 next=$(readlink log)
while kill -0 "$master" 2>/dev/null; do
    if [ "$(stat -c %s "$next")" -ge $large_bytes ] && begin_a_file; then
        kill -USR1 "$master"
        sleep 0.1
    fi
    close_earlier_files
    drop_unread_files
    sleep 1
done
