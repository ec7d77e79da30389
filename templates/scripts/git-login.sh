# Gives git, git-lfs and ssh the login in /login, for the host of SYNC_URL and no other.
#
# A submodule, an LFS server or a redirect may name any host. It is sourced.
# shellcheck shell=sh disable=SC2016

# The login may change while the pod runs.
set_up_login() {
    rm -f "$HOME/.gitconfig"
    case $SYNC_URL in
    http://* | https://*) set_up_http "$(echo "$SYNC_URL" | cut -d / -f 1-3)" ;;
    ssh://*) set_up_ssh "$(echo "$SYNC_URL" | sed -E 's,^ssh://([^/@]*@)?(\[([^]]*)\]|([^:/]*)).*,\3\4,')" ;;
    *) set_up_ssh "$(echo "$SYNC_URL" | sed -E 's,^[^@]*@([^:]*):.*,\1,')" ;;
    esac
}

# set_up_http ORIGIN
set_up_http() {
    if [ -e /login/password ]; then
        git config --global "credential.$1.helper" \
            '!f() { printf "username=%s\npassword=%s\n" "$(cat /login/username 2>/dev/null || echo git)" "$(cat /login/password)"; }; f'
    fi
    if [ -e /login/ca.crt ]; then
        git config --global "http.$1.sslCAInfo" /login/ca.crt
        # LFS files may be kept by a public service, or by another server of the same authority.
        { cat /etc/ssl/certs/ca-certificates.crt 2>/dev/null || true; cat /login/ca.crt; } >"$HOME/authorities"
        git config --global http.sslCAInfo "$HOME/authorities"
    fi
    # People write submodules of the same host with their own SSH addresses.
    git config --global "url.$1/.insteadOf" "git@${1#*://}:"
    git config --global --add "url.$1/.insteadOf" "ssh://git@${1#*://}/"
}

# set_up_ssh HOST
set_up_ssh() {
    [ -e /login/ssh-privatekey ] || return 0
    # ssh refuses a key that others can read, or that lacks its last line break.
    (umask 077 && { cat /login/ssh-privatekey; echo; } >"$HOME/identity")
    printf '%s\n' "UserKnownHostsFile /login/known_hosts" "BatchMode yes" "Include /etc/ssh/ssh_config" \
        "Match originalhost $1" "IdentityFile $HOME/identity" >"$HOME/ssh_config"
    export GIT_SSH_COMMAND="ssh -F $HOME/ssh_config"
}
