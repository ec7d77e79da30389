# Points /content/html at the files of a git ref or commit. `clone` does it once, `follow` again and again.
# shellcheck shell=sh
set -eu
# shellcheck source=/dev/null
. /config/git-trees.sh

# Fails if a folder lacks what the site expects and the one being served has.
check() {
    [ -e /content/html ] && [ -e /config/required-content ] || return 0
    sh /config/check-content.sh met /content/html </config/required-content |
        sh /config/check-content.sh refuse "/content/$1" >&2
}

# Keeps the tree being served. A request may be on its way into an older one, but not after a whole interval.
tidy() {
    for old in /content/tree-* /var/cache/nginx-installer/*/usr/share/nginx/tree-*; do
        [ "${old##*/}" = "$(readlink /content/html)" ] || rm -rf "$old"
    done
    rm -f /content/fetched
    git gc --quiet --prune=now
}

update() {
    set_up_git
    fetch "$SYNC_URL" "+$SYNC_REF:refs/site"
    wanted=$(folder_name)
    [ "$(readlink /content/html)" != "$wanted" ] || return 0
    # This link names the last tree that was checked out, so that a refused one is not fetched again and again.
    if [ "$(readlink /content/fetched)" != "$wanted" ]; then
        tidy
        check_out "$wanted"
        point fetched "$wanted"
    fi
    check "$wanted"
    point html "$wanted"
    echo "Serving commit $(git rev-parse 'refs/site^{commit}')"
}

if [ "$1" = clone ]; then
    # After a restart of the pod, the files are still there even if the repository is not.
    [ -e /content/html ] || update
    # Nothing more is fetched, and the repository counts towards the pod's storage.
    [ "$SYNC_REF" != "$(git rev-parse --quiet --verify refs/site 2>/dev/null)" ] || rm -rf "$GIT_DIR"
    exit
fi
trap 'exit 0' TERM
compressed=
while true; do
    # After the swap, so that a large site need not wait for it.
    serving=$(readlink /content/html)
    if [ "$serving" != "$compressed" ]; then
        prepare_files compress "$serving" &
        wait $!
        compressed=$serving
    fi
    sleep "$SYNC_SECONDS" &
    wait $!
    # In the background, `set -e` holds inside it and the trap can still fire.
    update &
    wait $! || echo "The ref's commit can't be served, so the last files stay" >&2
done
