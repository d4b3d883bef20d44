# shellcheck shell=bash
# A Slurm cluster of two nodes on the loopback address, with all its files in one folder.

daemons=()

free_ports() {
    python3 -c 'import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(s.getsockname()[1] for s in sockets))'
}

# wait_until COMMAND...: gives up after a minute
wait_until() {
    local end=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < end)) || { echo "gave up waiting until $*" >&2 && return 1; }
        sleep 0.1
    done
}

nodes_are_idle() {
    [[ $(sinfo --noheader --format '%D %t') == "2 idle" ]]
}

# start_cluster FOLDER
start_cluster() {
    # mpirun knows its own node by the host's name.
    local folder=$1 ports node nodes=("$(hostname --short)" second)
    read -ra ports < <(free_ports)
    mkdir -p "$folder/state" "${nodes[@]/#/$folder/}"
    export OMPI_MCA_btl=self,tcp OMPI_MCA_pml=ob1 OMPI_MCA_{btl,oob}_tcp_if_include=lo
    export SLURM_CONF=$folder/slurm.conf
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=${nodes[0]}(127.0.0.1)
SlurmctldPort=${ports[0]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$folder/munge.socket
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/%n
TmpFS=$folder/%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/%n.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=${nodes[0]} NodeAddr=127.0.0.1 Port=${ports[1]} CPUs=16
NodeName=${nodes[1]} NodeAddr=127.0.0.1 Port=${ports[2]} CPUs=16
PartitionName=all Nodes=ALL Default=YES
END
    (umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
    munged --foreground --socket "$folder/munge.socket" --key-file "$folder/munge.key" \
        --pid-file "$folder/munge.pid" --seed-file "$folder/munge.seed" >"$folder/munge.log" 2>&1 &
    daemons+=($!)
    wait_until test -S "$folder/munge.socket" || return
    slurmctld -D >"$folder/slurmctld.log" 2>&1 &
    daemons+=($!)
    for node in "${nodes[@]}"; do
        slurmd -D -N "$node" >"$folder/$node.log" 2>&1 &
        daemons+=($!)
    done
    wait_until nodes_are_idle
}

stop_cluster() {
    if ((${#daemons[@]} > 1)); then
        scancel --partition all && wait_until nodes_are_idle
    fi
    kill "${daemons[@]}"
    wait
}
