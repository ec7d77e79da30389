# print-rules.sh ROOT MOST_BYTES NAME...
#
# Prints a line "NAME BASE64" for each of these files that the content has, and then "end".
# shellcheck shell=sh
set -eu
root=$(readlink -f "$1") most_bytes=$2
shift 2

fail() {
    echo "$1" >&2
    exit 1
}

for name; do
    [ -f "$root/$name" ] || continue
    case $(readlink -f "$root/$name") in "$root"/*) ;; *) fail "$name is a link that leaves the content" ;; esac
    [ -r "$root/$name" ] || fail "nginx, as user $(id -u), may not read $name"
    echo "$name $(head -c "$most_bytes" "$root/$name" | base64 | tr -d '\n')"
done
echo end
