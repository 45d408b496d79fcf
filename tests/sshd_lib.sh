# shellcheck shell=bash
# An sshd of the test's own, on loopback, with throwaway keys. Source it after lib.sh or screen_lib.sh:
#
#   test_over_ssh() {
#       start_sshd
#       run 0 ssh -F "$SSH_CONFIG" node1 "$OPSCOPE" --version
#   }
#
# Under $SSH_CONFIG every host name leads to that server. The remote shell has the test's PATH and sanitizer
# options, and an empty home folder, $REMOTE_HOME. The server stops when the test ends.

# launch_sshd PROGRAM FOLDER PORT: fails when the port is taken.
launch_sshd() {
    : >"$2/log"
    "$1" -D -f "$2/sshd_config" -p "$3" -E "$2/log" &
    SSHD_PID=$!
    until grep -q 'Server listening' "$2/log"; do
        kill -0 "$SSHD_PID" 2>/dev/null || return 1
        sleep 0.01
    done
}

start_sshd() {
    local folder=$TEST_STATE/ssh sshd port tries=0
    need_program ssh
    need_program ssh-keygen
    sshd=$(PATH=$PATH:/usr/sbin:/sbin command -v sshd) || skip 'sshd is not installed'
    # Run by root, it wants the empty folder that its service would make.
    if ((EUID == 0)) && [[ -e /etc/debian_version ]]; then
        mkdir -p /run/sshd || skip 'sshd needs /run/sshd'
    fi
    SSH_CONFIG=$folder/ssh_config REMOTE_HOME=$folder/home
    mkdir -p "$REMOTE_HOME"
    ssh-keygen -q -t ed25519 -N '' -f "$folder/host_key"
    ssh-keygen -q -t ed25519 -N '' -f "$folder/user_key"
    write "$folder/known_hosts" "loopback $(<"$folder/host_key.pub")"
    write "$folder/sshd_config" 'ListenAddress 127.0.0.1' "HostKey $folder/host_key" 'PidFile none' \
        "AuthorizedKeysFile $folder/user_key.pub" 'AuthenticationMethods publickey' 'StrictModes no' \
        'PermitRootLogin prohibit-password' 'UsePAM no' 'PermitUserRC no' 'DisableForwarding yes' \
        "SetEnv \"HOME=$REMOTE_HOME\" \"PATH=$PATH\" \"ASAN_OPTIONS=$ASAN_OPTIONS\" \
            \"UBSAN_OPTIONS=$UBSAN_OPTIONS\" \"TSAN_OPTIONS=$TSAN_OPTIONS\""
    at_exit stop_sshd
    until launch_sshd "$sshd" "$folder" $((port = 20000 + (BASHPID + 997 * tries) % 10000)); do
        ((++tries < 10)) || fail 'sshd did not start:' "$(<"$folder/log")"
    done
    write "$SSH_CONFIG" 'HostName 127.0.0.1' "Port $port" "IdentityFile $folder/user_key" 'IdentitiesOnly yes' \
        'IdentityAgent none' 'HostKeyAlias loopback' "UserKnownHostsFile $folder/known_hosts" \
        'GlobalKnownHostsFile none' 'StrictHostKeyChecking yes' 'BatchMode yes' 'LogLevel ERROR' \
        'KexAlgorithms curve25519-sha256'
}

stop_sshd() {
    [[ -n ${SSHD_PID-} ]] || return 0
    kill "$SSHD_PID" 2>/dev/null || true
    wait "$SSHD_PID" || true
    SSHD_PID=
}
