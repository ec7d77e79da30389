# What the scripts that fetch content from git have in common. Each tree gets a folder /content/tree-HASH.
# shellcheck shell=sh disable=SC2016
export HOME=/tmp GIT_DIR=/tmp/repository GIT_TERMINAL_PROMPT=0
# The image may have the LFS filter on, which fails with no remote to fetch from.
export GIT_LFS_SKIP_SMUDGE=1
umask 022
SYNC_PATH=${SYNC_PATH%/}
# shellcheck source=/dev/null
. /config/git-login.sh

set_up_git() {
    [ -e "$GIT_DIR/HEAD" ] || git init --quiet --bare
    # A killed run leaves these behind.
    find "$GIT_DIR" "$HOME/.gitconfig.lock" -name '*.lock' -exec rm {} + 2>/dev/null || true
    git config gc.auto 0
    set_up_login
}

fail() {
    printf '%s\n' "$1" >&2
    exit 1
}

# Runs a job of prepare-files.sh on one tree. Does nothing if the volume of prepared files isn't mounted here.
prepare_files() {
    [ -d /var/cache/nginx-installer ] || return 0
    sh /config/prepare-files.sh "$1" "/content/$2" "/usr/share/nginx/$2" || true
}

# fetch URL REFSPEC
fetch() {
    timeout 600 git -c http.lowSpeedLimit=1 -c http.lowSpeedTime=30 \
        fetch --quiet --no-tags --no-recurse-submodules --depth 1 -- "$1" "$2"
}

# Prints the name of the folder for the files of refs/site: a hash of all that decides them.
folder_name() {
    hash=$({
        # A path within a submodule is in no tree of this repository.
        git rev-parse --quiet --verify "refs/site:$SYNC_PATH" || git rev-parse 'refs/site^{tree}'
        git rev-parse --quiet --verify refs/site:.gitmodules || true
    } | git hash-object --stdin)
    echo "tree-$hash"
}

# check_out NAME fills a folder that `folder_name` has named.
check_out() {
    folder=/content/$1
    rm -rf "$folder"
    mkdir "$folder"
    fill "$SYNC_URL" refs/site "$SYNC_PATH" "$folder"
    # A link that leaves the site could serve the pod's certificates.
    find "$folder" -type l -exec sh -c 'for link; do
        case $(readlink -f "$link") in "$0" | "$0"/*) ;; *) rm "$link" ;; esac
    done' "$folder" {} +
    prepare_files copy "$1"
}

# fill URL COMMIT PATH FOLDER puts a commit's folder into ours, with the submodules in it or around it.
fill() (
    url=$1 commit=$2 path=$3 folder=$4 is_found=
    if [ "$(git cat-file -t "$commit:$path" 2>/dev/null)" = tree ]; then
        is_found=yes
        rm -f "$GIT_DIR/index"
        git --work-tree="$folder" read-tree --reset -u "$commit:$path"
        fetch_lfs_files "$url" "$commit" "$folder"
    fi
    set -f
    IFS='
'
    for entry in $(git -c core.quotePath=false ls-tree -r "$commit" | sed -n 's/^160000 commit //p' | tr '\t' ' '); do
        hash=${entry%% *} place=${entry#* }
        case $path/ in
        "$place"/*)
            is_found=yes
            inner=${path#"$place"}
            fill_submodule "${inner#/}" "$folder"
            ;;
        *)
            case $place in "${path:+$path/}"*) fill_submodule "" "$folder/${place#"$path"}" ;; esac
            ;;
        esac
    done
    [ -n "$is_found" ] || fail "spec.content.git.path: ${SYNC_REF:-the commit} has no folder $SYNC_PATH"
)

# fill_submodule PATH FOLDER does so for the one at `place` in the commit that `fill` is at.
fill_submodule() {
    key=$(git config --blob "$commit:.gitmodules" --fixed-value --name-only --get-regexp '^submodule[.].*[.]path$' "$place" |
        head -n 1)
    address=$(git config --blob "$commit:.gitmodules" "${key%.path}.url" 2>/dev/null) ||
        fail "spec.content.git: the submodule $place has no address in .gitmodules. If it is a mistake, remove it with git rm --cached."
    [ "$(git config --blob "$commit:.gitmodules" "${key%.path}.update")" != none ] || return 0
    address=$(resolve "$url" "$address")
    # With this, git refuses the addresses that read local files or run a command.
    GIT_PROTOCOL_FROM_USER=0 fetch "$address" "$hash" ||
        fail "spec.content.git: the submodule $place can't be fetched. The login is sent only to the host of url."
    fill "$address" "$hash" "$1" "$2"
}

# resolve URL ADDRESS prints a submodule's address, which may be relative to its parent's.
resolve() (
    base=${1%/} rest=$2
    case $rest in ./* | ../*) ;; *) base='' ;; esac
    while true; do
        case $rest in
        ./*) rest=${rest#./} ;;
        ../*)
            rest=${rest#../}
            case $base in */*) base=${base%/*} ;; *) base=${base%:*}: ;; esac
            ;;
        *) break ;;
        esac
    done
    case $base in "" | *:) printf '%s\n' "$base$rest" ;; *) printf '%s\n' "$base/$rest" ;; esac
)

# fetch_lfs_files URL COMMIT FOLDER replaces the pointers among the files of the index.
fetch_lfs_files() (
    cd "$3" || exit
    # Code 1 means that there is none. With --text, an attribute `binary` hides none.
    git --work-tree=. grep --cached --text -lz -e '^version https://git-lfs.github.com/spec/v1' >"$HOME/pointers" ||
        exit $(($? != 1))
    xargs -0 rm -- <"$HOME/pointers"
    # The .gitattributes that says so may be outside the folder.
    echo '* filter=lfs' >"$HOME/attributes"
    server=$(git config --blob "$2:.lfsconfig" lfs.url 2>/dev/null || true)
    unset GIT_LFS_SKIP_SMUDGE
    timeout 600 git --work-tree=. --literal-pathspecs -c core.attributesFile="$HOME/attributes" \
        -c filter.lfs.process='git-lfs filter-process' -c filter.lfs.required=true \
        -c remote.origin.url="$1" ${server:+-c} ${server:+"lfs.url=$server"} \
        -c lfs.fetchinclude= -c lfs.fetchexclude= -c lfs.skipdownloaderrors=false -c lfs.transfer.maxretries=3 \
        checkout --quiet --pathspec-from-file="$HOME/pointers" --pathspec-file-nul 2>"$HOME/lfs-errors" ||
        fail "spec.content.git: the LFS files can't be fetched: $(head -n 3 "$HOME/lfs-errors" | tr '\n' ' ' | head -c 600)"
    rm -rf "$GIT_DIR/lfs"
)

# point LINK FOLDER swaps a link in one step.
point() {
    rm -f /content/next
    ln -s "$2" /content/next
    mv -T /content/next "/content/$1"
}
