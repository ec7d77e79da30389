# What the scripts that fetch content from git have in common. Each tree gets a folder /content/tree-HASH.
# shellcheck shell=sh disable=SC2016
export HOME=/tmp GIT_DIR=/tmp/repository GIT_TERMINAL_PROMPT=0
# The image may have the LFS filter on, which fails with no remote to fetch from.
export GIT_LFS_SKIP_SMUDGE=1
umask 022

set_up_git() {
    [ -e "$GIT_DIR/HEAD" ] || git init --quiet --bare
    # A killed run leaves these behind.
    find "$GIT_DIR" -name '*.lock' -exec rm {} +
    git config gc.auto 0
}

# The login may change while the pod runs.
set_up_login() {
    if [ -e /login/password ]; then
        git config credential.helper '!f() { printf "username=%s\npassword=%s\n" "$(cat /login/username || echo git)" "$(cat /login/password)"; }; f'
    fi
    if [ -e /login/ca.crt ]; then
        export GIT_SSL_CAINFO=/login/ca.crt
    fi
    if [ -e /login/ssh-privatekey ]; then
        # ssh refuses a key that others can read, or that lacks its last line break.
        (umask 077 && { cat /login/ssh-privatekey; echo; } >/tmp/identity)
        export GIT_SSH_COMMAND="ssh -i /tmp/identity -o UserKnownHostsFile=/login/known_hosts -o BatchMode=yes"
    fi
}

# Runs a job of prepare-files.sh on one tree. Does nothing if the volume of prepared files isn't mounted here.
prepare_files() {
    [ -d /var/cache/nginx-installer ] || return 0
    sh /config/prepare-files.sh "$1" "/content/$2" "/usr/share/nginx/$2" || true
}

# fetch REF [DEPTH] makes refs/site point at it.
fetch() {
    set_up_login
    timeout 600 git -c http.lowSpeedLimit=1 -c http.lowSpeedTime=30 \
        fetch --quiet --no-tags --depth "${2:-1}" -- "$SYNC_URL" "+$1:refs/site"
}

# Prints the name of the folder for a commit's files.
folder_of() {
    if ! tree=$(git rev-parse --quiet --verify "$1:$SYNC_PATH") || [ "$(git cat-file -t "$tree")" != tree ]; then
        echo "spec.content.git.path: ${SYNC_REF:-the commit} has no folder $SYNC_PATH" >&2
        return 1
    fi
    echo "tree-$tree"
}

# Fills a folder that `folder_of` has named.
check_out() {
    folder=/content/$1
    rm -rf "$folder" "$GIT_DIR/index"
    mkdir "$folder"
    git --work-tree="$folder" read-tree --reset -u "${1#tree-}"
    # A link that leaves the site could serve the pod's certificates.
    find "$folder" -type l -exec sh -c 'for link; do
        case $(readlink -f "$link") in "$0" | "$0"/*) ;; *) rm "$link" ;; esac
    done' "$folder" {} +
    prepare_files copy "$1"
}

# point LINK FOLDER swaps a link in one step.
point() {
    rm -f /content/next
    ln -s "$2" /content/next
    mv -T /content/next "/content/$1"
}
