# in-place-switch.sh [MASTER]
#
# Makes this pod serve what is being delivered, and prints its version. Without the id of a running nginx, it
# only lays out the files. It fails, with nothing changed for visitors, while a part has not arrived.
# shellcheck shell=sh disable=SC2154
set -eu
umask 022
scripts=${0%/*} master=${1:-}
# shellcheck source=/dev/null
. "$scripts/running-nginx.sh"
# The kubelet swaps this link, so all that is read through its target belongs together.
bundle=$(readlink -f "$live/..data")
# It sets version, setup, linked_passwords, certificates, content, previous, incoming and not_from_the_image.
# shellcheck source=/dev/null
. "$bundle/manifest.sh"
sites=/usr/share/nginx kept=/usr/share/nginx-kept
prepared=$(for tree in plain gzip br; do echo "/var/cache/nginx-installer/$tree$sites"; done)

tell() { [ -z "$master" ] || report revision "$version" "$@"; }

finish() {
    tell "$@"
    echo "$version"
    exit
}

# unpack LIST FOLDER adds the files of one of the bundle's lists to a folder.
unpack() {
    mkdir -p "$2"
    while IFS= read -r line; do
        file=$2/${line#* }
        [ -d "${file%/*}" ] || mkdir -p "${file%/*}"
        cp "$bundle/${line%% *}" "$file"
    done <"$bundle/$1"
}

# unpack_tree LIST FOLDER makes FOLDER/tree-LIST, unless it is there.
unpack_tree() {
    [ ! -d "$2/tree-$1" ] || return 0
    rm -rf "$2/.unpacking"
    unpack "$1" "$2/.unpacking"
    [ "$2" != $sites ] || sh "$scripts/prepare-files.sh" copy "$2/.unpacking" "$2/tree-$1" >&2 || true
    mv "$2/.unpacking" "$2/tree-$1"
}

# lend SLOT CONTENT offers another revision's assets.
lend() {
    [ -n "$2" ] || return 0
    mkdir -p "$kept/$1"
    case $2 in
    commit-*) point "$kept/$1/html" "$sites/$2" ;;
    *)
        unpack_tree "$2" $kept
        point "$kept/$1/html" "$kept/tree-$2"
        ;;
    esac
}

# Moves the files of $work/staged into /etc/nginx one by one, so that nginx never finds half of one.
place() {
    (cd "$work/staged" && find . ! -type d) | while IFS= read -r file; do
        [ -d "/etc/nginx/${file%/*}" ] || mkdir -p "/etc/nginx/${file%/*}"
        mv -fT "$work/staged/$file" "/etc/nginx/$file"
    done
    rm -rf "$work/staged"
}

stage_setup() {
    rm -rf "$work/staged"
    cp -RP "$work/image" "$work/staged"
    for name in $not_from_the_image; do rm -rf "$work/staged/$name"; done
    (cd "$work/staged" && cut -d ' ' -f 2- "$bundle/$setup" | tr '\n' '\0' | xargs -0 rm -f --)
    unpack "$setup" "$work/staged"
    (cd "$work/staged" && find . ! -type d) >"$work/placing"
    touch "$work/placed"
    grep -vxFf "$work/placing" "$work/placed" | while IFS= read -r file; do rm -f "/etc/nginx/$file"; done
    mv "$work/placing" "$work/placed"
}

# switch_to TREE makes it the content of this configuration. features/file_cache.py explains the two links.
switch_to() {
    last=$work/switched-$setup flag=$sites/html-$setup.is-1
    touch "$last" "$flag"
    read -r last_time last_content <"$last" || true
    [ "$setup" != "$loaded" ] || [ "$last_content" != "$1/$previous/$incoming" ] || return 0
    # nginx may remember what the other link led to until the second ends in which that was last active.
    while [ "$(date +%s)" = "$last_time" ]; do sleep 0.05; done
    if [ -x "$flag" ]; then inactive=0 mode=644; else inactive=1 mode=755; fi
    for folder in $prepared; do
        # A tree that could not be prepared has no such folder.
        point "$folder/html-$setup$inactive" "$1" 2>/dev/null || true
    done
    point "$sites/html-$setup$inactive" "$1"
    chmod $mode "$flag"
    echo "$(date +%s) $1/$previous/$incoming" >"$last"
    # For the error pages of requests that nginx refuses before it runs any step.
    point "$sites/html-$setup" "$1"
}

# Old workers may be on their way into old content, so what was in use in the last minute stays.
forget_old_content() {
    find $sites "$work" -maxdepth 1 \( -name 'html-*' -o -name 'was-*' -o -name 'switched-*' \) \
        ! -name "*-$setup*" -mmin +1 -exec rm {} +
    for folder in $prepared; do
        for link in "$folder"/html-*; do [ -L "$sites/${link##*/}" ] || rm -f "$link"; done
    done
    case $content in commit-*) return ;; esac
    in_use=$(for link in "$sites"/html* "$sites"/was-*; do readlink "$link" || true; done)
    for old in "$sites"/tree-* /var/cache/nginx-installer/*/usr/share/nginx/tree-*; do
        case $in_use in *"${old##*/}"*) ;; *) rm -rf "$old" ;; esac
    done
}

loaded=$(cat "$work/loaded" 2>/dev/null || true)
if [ -n "$master" ] && [ "$setup" != "$loaded" ] && [ -n "$(reload_obstacle)" ]; then
    finish refused "$(reload_obstacle)"
fi
while read -r key _; do [ -e "$bundle/$key" ]; done <"$bundle/$setup"
# Each word is NAME=KEY. The keys of a certificate's files start with KEY.
for each in $linked_passwords; do [ -e "$credentials/${each#*=}" ]; done
for each in $certificates; do [ -e "$credentials/${each#*=}tls.crt" ]; done
tell busy

# git-commits.sh fetches commits. An earlier one may be gone, and must not keep a pod from starting.
case $incoming in commit-*) [ -z "$master" ] || [ -e "$sites/$incoming" ] ;; esac
case $content in
"") tree= ;;
commit-*) tree=$(readlink "$sites/$content") ;;
*)
    unpack_tree "$content" $sites
    tree=tree-$content
    ;;
esac
lend previous "$previous"
lend incoming "$incoming"

for each in $linked_passwords; do
    mkdir -p /etc/nginx/auth
    point "/etc/nginx/auth/${each%=*}" "$credentials/${each#*=}"
done
echo "$certificates" >"$work/certificates"
sh "$scripts/certificates.sh" add
if [ -n "$tree" ]; then
    old_tree=$(readlink $sites/html || true)
    [ -z "$old_tree" ] || point "$sites/was-$old_tree" "$old_tree"
    [ ! -L "$sites/html-$loaded" ] || touch -h "$sites/html-$loaded"* "$work/switched-$loaded"
    switch_to "$tree"
fi

if [ "$setup" != "$loaded" ]; then
    stage_setup
    place
    mkdir -p /tmp/nginx-installer
    echo "root $sites/html-$setup\$ngi_active_link;" >/tmp/nginx-installer/web-root.conf
    echo "set \$ngi_active_link 0; if (-x $sites/html-$setup.is-1) { set \$ngi_active_link 1; }" \
        >/tmp/nginx-installer/active-link.conf
    if [ -n "$master" ]; then
        (cd /tmp/nginx-installer && installer=/etc/nginx/installer sh -euc '. $installer/settings.sh; . $installer/configure.sh')
        # The new configuration may need a file that only the newest certificate has.
        test_configuration 2>/dev/null || sh "$scripts/certificates.sh" update >/dev/null || true
        if ! test_configuration || ! reload; then
            finish refused "nginx did not reload, and its log says why"
        fi
    fi
    echo "$setup" >"$work/loaded"
fi

if [ -n "$tree" ]; then
    point $sites/html "$tree"
    forget_old_content
fi
# A slot that an init container has filled is read-only, and stays.
[ -n "$previous" ] || rm -f $kept/previous/html 2>/dev/null || true
[ -n "$incoming" ] || rm -f $kept/incoming/html 2>/dev/null || true
for old in "$kept"/tree-*; do
    case ${old##*/} in "tree-$previous" | "tree-$incoming" | "tree-*") ;; *) rm -rf "$old" ;; esac
done
found=
expected=/etc/nginx/installer/expected-content
[ ! -e $expected ] || found=$(printf '\t' && sh "$scripts/check-content.sh" report $sites/html <$expected)
finish serving "$(reload_obstacle)$found"
