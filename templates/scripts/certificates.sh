# certificates.sh add|update
#
# nginx reads copies of the certificates, so that one which it refuses can be taken back.
# `add` copies those that the pod lacks, each in the last version that is known to work.
# `update` then brings them up to date. If nginx refuses one, that stays as it was, and this prints its name
# and nginx's words. It fails if nginx refuses the configuration with either version.
# shellcheck shell=sh disable=SC2154
set -eu
umask 022
# shellcheck source=/dev/null
. "${0%/*}/running-nginx.sh"
tls=/etc/nginx/tls
files="tls.crt tls.key ca.crt"

# Prints NAME=PREFIX for each certificate. The paths of its files in $credentials start with PREFIX.
certificates() {
    if [ -d "$live" ]; then
        cat "$work/certificates"
    else
        for folder in "$credentials"/*/; do
            [ ! -d "$folder" ] || { folder=${folder%/} && echo "${folder##*/}=${folder##*/}/"; }
        done
    fi
}

text_of() { for file in $files; do cat "$1$file" 2>/dev/null || true; done; }

# use NAME PREFIX copies a certificate beside the one in use, and then swaps the link to it.
use() {
    case $(readlink "$tls/$1" || true) in .a/*) copy=.b/$1 ;; *) copy=.a/$1 ;; esac
    rm -rf "${tls:?}/$copy"
    mkdir -p "$tls/$copy"
    for file in $files; do [ ! -e "$2$file" ] || cat "$2$file" >"$tls/$copy/$file"; done
    point "$tls/$1" "$copy"
}

add() {
    [ ! -e "$tls/$1/tls.crt" ] || return 0
    if [ -e "${2}previous.tls.crt" ]; then use "$1" "${2}previous."; else use "$1" "$2"; fi
}

update() {
    [ -e "${2}tls.crt" ] && [ "$(text_of "$2")" != "$(text_of "$tls/$1/")" ] || return 0
    old=$(readlink "$tls/$1")
    use "$1" "$2"
    if ! words=$(test_configuration 2>&1); then
        new=$(readlink "$tls/$1")
        point "$tls/$1" "$old"
        if test_configuration 2>/dev/null; then
            refusal="$1 $(echo "$words" | sed -n 's/.*\[emerg\] \([0-9]*#[0-9]*: \)*//p' | tail -n 1)"
            return 0
        fi
        point "$tls/$1" "$new"
        is_undecided=yes
    fi
    touch "$work/reload-due"
}

refusal='' is_undecided=''
for each in $(certificates); do
    add "${each%=*}" "$credentials/${each#*=}"
done
[ "$1" = update ] || exit 0
for each in $(certificates); do
    update "${each%=*}" "$credentials/${each#*=}"
done
echo "$refusal"
[ -z "$is_undecided" ]
