#!/usr/bin/env bats
# gfilters-cluster, through GNU parallel: on this machine, and over an sshd of the test's own.

# shellcheck disable=SC2154 # bats' run sets stderr

load common

setup() {
    common_setup
    parallel --version 2>/dev/null | grep -q 'GNU parallel' || skip "needs GNU parallel"
    export PARALLEL_HOME=$BATS_TEST_TMPDIR/parallel PARALLEL=--will-cite
    mkdir "$PARALLEL_HOME" bin
    cp "$SOURCE_DIR/src/cmd/gfilters-cluster" bin/
    PATH=$PWD/bin:$PATH
    # shellcheck disable=SC2016 # these are to stay text
    shards=(empty.csv 'a b.csv' $'it\'s\n"$(touch gotcha)".csv' '{} {1} :::.csv') column='{} $(touch gotcha) {=1=}'
    : >empty.csv
    for n in 1 2 3; do
        echo "key;$column" >"${shards[n]}"
        seq $((n * 1000)) $((n * 1000 + 499)) | awk '{ print "k" $1 % 17 ";" $1 * 31 % 97 ($1 % 7 == 6 ? ",5" : "") }' >>"${shards[n]}"
    done
}

teardown() {
    [[ -z ${sshd_pid:-} ]] || kill "$sshd_pid"
}

# agrees COMMAND OPTION...: the cluster, with the options in $how, writes what one process does.
agrees() {
    "$@" "${shards[@]}" >whole || return
    gfilters-cluster "${how[@]}" -- "$@" "${shards[@]}" >sharded && cmp whole sharded || return
    assert_equal "$(find . -name gotcha -o -name '.gfilters-cluster.*')" ''
}

all_four_agree() {
    agrees greduce-by-key -G key -a count -a "sum,median:\"$column\""
    agrees gscan --group key -xa "mean:\"$column\"" --init 1
    agrees gsort -k "$column:r" --limit 1200
    agrees grank -G key -k "$column" -a ordinal,cume
}

# wrap COMMAND SCRIPT: the cluster's COMMAND runs the script, and then the real one.
wrap() {
    printf '#!/usr/bin/env bash\n%s\nexec %q "$@"\n' "$2" "$GFILTERS_BUILD/$1" >"bin/$1"
    chmod +x "bin/$1"
}

# Sets $how to two logins at a new sshd on the loopback interface.
start_sshd() {
    local sshd port key
    sshd=$(PATH=$PATH:/usr/sbin type -P sshd) || skip "needs sshd"
    # Run by root, sshd wants the empty directory that its service would have made.
    [[ $EUID != 0 ]] || mkdir -p /run/sshd || skip "needs /run/sshd"
    for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key.key; done
    port=$("$PYTHON" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $PWD/host.key" 'PidFile none' 'StrictModes no' \
        "AuthorizedKeysFile $PWD/user.key.pub" 'PasswordAuthentication no' 'UsePAM no' >sshd.conf
    echo "own-sshd $(<host.key.pub)" >known_hosts
    printf '%s\n' 'HostName 127.0.0.1' "Port $port" "IdentityFile $PWD/user.key" 'IdentitiesOnly yes' \
        'HostKeyAlias own-sshd' "UserKnownHostsFile $PWD/known_hosts" 'BatchMode yes' >ssh.conf
    "$sshd" -D -f "$PWD/sshd.conf" -E "$PWD/sshd.log" 3>&- &
    sshd_pid=$!
    for _ in {1..50}; do
        grep -qs 'Server listening' sshd.log && break
        sleep 0.1
    done
    ssh -F ssh.conf one true || skip "cannot log in to the test's sshd: $(tail -n 1 sshd.log)"
    how=(--ssh "ssh -F $PWD/ssh.conf" -S '2/one,2/two')
}

@test "all four commands give one process's bytes, and names stay text" {
    how=(-j2)
    all_four_agree
}

@test "over ssh too, when a worker is killed midway" {
    start_sshd
    for command in greduce-by-key gscan gsort grank; do
        # The first worker on the last shard is given half of it, and dies while it awaits the rest.
        wrap $command "if [[ -v SSH_CONNECTION && \${!#} == *:::.csv ]] && mkdir $command.killed 2>/dev/null; then
            mkfifo $command.fifo
            $(printf %q "$GFILTERS_BUILD/$command") \"\${@:1:\$#-1}\" $command.fifo &
            { head -n 250 \"\${!#}\"; kill -KILL \$! \$PPID \$\$; } >$command.fifo
        fi"
    done
    all_four_agree
    assert_equal "$(echo ./*.killed)" './grank.killed ./greduce-by-key.killed ./gscan.killed ./gsort.killed'
}

@test "a shard that keeps failing fails the run, whatever parallel is told" {
    echo 'k1;oops' >>'a b.csv'
    echo old >out
    for how in --halt=now,fail=1 --halt=never --dry-run; do
        run --separate-stderr gfilters-cluster $how -- gscan -a sum:2 -H -o out "${shards[@]}"
        assert_equal "$status $output $(<out)" '2  old'
        assert_contains "$stderr" 'nothing was written'
        [[ $how == --dry-run ]] || assert_contains "$stderr" 'a b.csv:502'
    done
}

@test "-o gets the joined result" {
    for command in 'gscan -Ha max:2' 'gsort -Hk2'; do
        read -ra command <<<"$command"
        prints '' gfilters-cluster -- "${command[@]}" --outp 'the result' "${shards[@]}"
        "${command[@]}" "${shards[@]}" | cmp - 'the result'
    done
}

@test "-o keeps hard links, the owner and the mode" {
    echo old >out
    chmod 604 out
    ln out other
    echo old >owned
    chown 12345:12345 owned 2>/dev/null || true
    local before
    before=$(stat -c '%i %a' out && stat -c %u:%g owned)
    gfilters-cluster -- gscan -Ha max:2 -o out "${shards[@]}"
    gfilters-cluster -- grank -Hk2 -o owned "${shards[@]}"
    gscan -Ha max:2 "${shards[@]}" | cmp - other
    grank -Hk2 "${shards[@]}" | cmp - owned
    assert_equal "$(stat -c '%i %a' out && stat -c %u:%g owned)" "$before"
}

@test "a host runs one job, or one for each GPU, unless it is told a number" {
    # shellcheck disable=SC2016 # the wrapper expands these
    wrap gsort 'if [[ $* == *--partial* ]]; then
            touch running.$$; sleep 0.5; ls running.* | wc -l >>counts; rm running.$$
        fi'
    # most_at_once GPUS OPTION...
    most_at_once() {
        rm -f counts
        CUDA_VISIBLE_DEVICES=$1 GFILTERS_DEVICE=auto gfilters-cluster "${@:2}" -- gsort "${shards[@]}" >/dev/null
        sort -n counts | tail -n 1
    }
    assert_equal "$(most_at_once '') $(most_at_once 7,8,9) $(most_at_once '' -j2) $(most_at_once '' -S 3/:)" '1 3 2 3'
}

@test "jobs that run together on a host get different GPUs" {
    # shellcheck disable=SC2016 # the wrapper expands these
    wrap gsort 'if [[ $* == *--partial* ]]; then
            echo "$CUDA_VISIBLE_DEVICES" >>gpus
            until (($(wc -l <gpus) >= 4 || SECONDS > 20)); do sleep 0.05; done
        fi'
    CUDA_VISIBLE_DEVICES=3,5 gfilters-cluster -j4 -- gsort --device cpu "${shards[@]}" >/dev/null
    assert_equal "$(sort gpus | paste -sd' ')" '3 3 5 5'
}

@test "commands are found under the script's own prefix" {
    mv bin/gfilters-cluster bin/my-gfilters-cluster
    seq 3 >numbers
    refuses 'cannot find my-gscan' my-gfilters-cluster -- gscan numbers
    ln -s "$GFILTERS_BUILD/gscan" bin/my-gscan
    prints '1\n3\n6\n7\n9\n12\n' my-gfilters-cluster -- gscan numbers numbers
    prints '1\n3\n6\n' my-gfilters-cluster -- my-gscan numbers
}

@test "mistakes in the command line" {
    refuses 'give -- and then a command' gfilters-cluster gsort empty.csv
    refuses "'sort' is not gscan" gfilters-cluster -- sort empty.csv
    refuses 'at least one FILE' gfilters-cluster -- gsort -k empty.csv
    refuses "'missing.csv' is not a regular file" gfilters-cluster -- gsort empty.csv missing.csv
    refuses '--partial cannot be used' gfilters-cluster -- gscan --partial empty.csv
}

@test "compressed shards" {
    gzip -k "${shards[0]}" "${shards[2]}"
    shards[0]+=.gz shards[2]+=.gz
    agrees gscan -G key -a sum:2
    refuses '-o would replace a compressed input' gfilters-cluster -- gsort -k key -o "${shards[2]}" "${shards[@]}"
    printf 'b\na\n' | gzip >lines.gz
    prints 'a\na\nb\nb\n' gfilters-cluster -- gsort --decompress lines.gz lines.gz
}

@test "comments and footers" {
    printf '#top\nk,v\nb,2\n#one\na,4\n#two\nTotal,6\n' >first
    printf '#top\nk,v\n#three\nc,1\nTotal,1\n' >second
    local options=(--comment '#' --skip-last 1 first second)
    prints '#top\n#one\n#two\n#three\nk,v\nc,1\nb,2\na,4\nTotal,1\n' gfilters-cluster -- gsort -k v "${options[@]}"
    prints '#top\nk,v,s\nb,2,2\n#one\na,4,6\n#two\n#three\nc,1,7\nTotal,1\n' \
        gfilters-cluster -- gscan -a sum:v=s "${options[@]}"
}
