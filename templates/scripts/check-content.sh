# check-content.sh JOB ROOT
#
# Looks for what engines/templates/content/expectations.py lists. Each line of the input is NEED, WORDS and any
# PATHS, with tabs between them. The jobs:
#   report    prints "DIGITS;FLAW;FOLDER": 1 or 0 for each line, what makes all files unusable, and a folder with an index
#   refuse    prints the words for the first line that is not met, and fails
#   met       prints the lines that are met
#   at-start  refuses if the marker is there, and reports to the kubelet
# shellcheck shell=sh
set -u
job=$1 root=$2
tab=$(printf '\t')
marker=/nginx-installer-trial/hold list=${0%/*}/expected-content

# Whether a folder has a file that nginx would serve, or a folder that hides whether it has.
search() {
    for entry in "$1"/* "$1"/.well-known; do
        if [ -f "$entry" ]; then
            [ ! -r "$entry" ] || return 0
            is_locked=yes
        elif [ -d "$entry" ] && [ "${entry##*/}" != lost+found ]; then
            [ -x "$entry" ] || is_locked=yes
            # nginx opens files by name, so it needs no right to list a folder.
            [ -r "$entry" ] || [ ! -x "$entry" ] || return 0
            [ -L "$entry" ] && return 0
            search "$entry" && return 0
        fi
    done
    return 1
}

# Prints what makes the content as a whole unusable, if anything.
flaw() {
    reader="nginx, as user $(id -u)," is_locked=
    if [ -d "$root" ] && [ ! -x "$root" ]; then
        echo "spec.content is a folder that $reader may not read"
    elif [ -e "$root/index.html" ] && [ ! -r "$root/index.html" ]; then
        echo "spec.content has an index.html that $reader may not read"
    elif { [ -r "$root" ] || [ ! -d "$root" ]; } && ! search "$root"; then
        if [ -n "$is_locked" ]; then echo "spec.content has no file that $reader may read"; else echo "spec.content has no files"; fi
    fi
}

# is_met NEED PATHS
is_met() (
    if [ "$1" = files ]; then
        [ -z "$(flaw)" ]
        exit
    fi
    set -f
    IFS=$tab
    has_one=
    for path in $2; do [ ! -f "$root/$path" ] || has_one=yes; done
    if [ "$1" = absence ]; then [ -z "$has_one" ]; else [ -n "$has_one" ]; fi
)

# Prints the nearest folder with an index.html that no line asks for.
index_folder() {
    for file in "$root"/*/index.html "$root"/*/*/index.html "$root"/*/*/*/index.html; do
        path=${file#"$root"/}
        case "$lines$tab" in *"$tab$path"*) continue ;; esac
        [ -f "$file" ] || continue
        printf %s "${path%/index.html}" | tr '\001-\037|' '?' | head -c 200
        return
    done
}

report() {
    digits='' whole='' folder=''
    while IFS=$tab read -r need _ paths; do
        [ -n "$need" ] || continue
        if is_met "$need" "$paths"; then digits=${digits}1 && continue; fi
        digits=${digits}0
        case $need in
        files) whole=$(flaw) ;;
        app | index) folder=${folder:-$(index_folder)} ;;
        esac
    done
    printf '%s;%s;%s\n' "$digits" "$whole" "$folder"
}

refuse() {
    while IFS=$tab read -r need words paths; do
        if [ -z "$need" ] || is_met "$need" "$paths"; then continue; fi
        [ "$need" != files ] || words=$(flaw)
        folder=$(index_folder)
        [ -z "$folder" ] || words="${words%.}. There is an index.html in $folder."
        printf '%s\n' "$words"
        return 1
    done
}

met() {
    while IFS=$tab read -r need words paths; do
        if [ -z "$need" ] || ! is_met "$need" "$paths"; then continue; fi
        printf '%s\t%s\t%s\n' "$need" "$words" "$paths"
    done
}

if [ "$job" = at-start ]; then
    [ ! -e $marker ] || sh "$0" refuse "$root" <$marker >/dev/termination-log || exit
    # A pod that takes changes in place has no list here. It reports with each revision that it takes.
    [ ! -e "$list" ] || sh "$0" report "$root" <"$list" >/dev/termination-log
    exit
fi
lines=$(cat)
printf '%s\n' "$lines" | case $job in
report) report ;;
refuse) refuse ;;
met) met ;;
esac
