# Fetches the commits that /commits/wanted lists, for a pod that takes changes in place. The first is the one
# to serve. Each gets a link /content/commit-HASH. `clone` does it once, `follow` whenever the list changes.
# shellcheck shell=sh
set -eu
# shellcheck source=/dev/null
. /config/git-trees.sh

get() {
    [ ! -e "/content/commit-$1" ] || return 0
    set_up_git
    fetch "$SYNC_URL" "+$1:refs/site"
    name=$(folder_name)
    linked "$name" || check_out "$name"
    point "commit-$1" "$name"
}

linked() {
    for link in /content/*; do
        [ "$(readlink "$link")" != "$1" ] || return 0
    done
    return 1
}

# Fails if any commit is missing. In the background, `set -e` holds inside `get` and the trap can still fire.
get_all() {
    missing=
    for commit in $wanted; do
        get "$commit" &
        wait $! || missing=yes
    done
    [ -z "$missing" ]
}

tidy() {
    for link in /content/commit-*; do
        # The commit that is being served may be wanted again while the repository is down.
        [ "$(readlink "$link")" != "$(readlink /content/html)" ] || continue
        case " $wanted " in *" ${link#/content/commit-} "*) ;; *) rm -f "$link" ;; esac
    done
    for old in /content/tree-* /var/cache/nginx-installer/*/usr/share/nginx/tree-*; do
        linked "${old##*/}" || rm -rf "$old"
    done
    git gc --quiet --prune=now
    prepare_files compress "$(readlink "/content/commit-${wanted%% *}")"
}

read -r wanted </commits/wanted
if [ "$1" = clone ]; then
    get "${wanted%% *}"
    [ -e /content/html ] || point html "$(readlink "/content/commit-${wanted%% *}")"
    get_all &
    wait $! || true
    exit
fi
trap 'exit 0' TERM
done_with=
seconds_to_retry=0
while true; do
    read -r wanted </commits/wanted || true
    if [ "$wanted" != "$done_with" ] || [ $seconds_to_retry -eq 1 ]; then
        get_all &
        if wait $!; then seconds_to_retry=0; else seconds_to_retry=30; fi
        tidy &
        wait $! || true
        done_with=$wanted
    fi
    [ $seconds_to_retry -le 1 ] || seconds_to_retry=$((seconds_to_retry - 1))
    sleep 1 &
    wait $!
done
