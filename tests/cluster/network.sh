# shellcheck shell=bash disable=SC2034
# Test hosts made of network namespaces: host1, host2, ... on one bridge with `head`, where the
# check itself runs. They share the file system, as a cluster's nodes do.

subnet=10.77.0

# Starts the calling script again in namespaces of its own. So it reaches no other network, changes
# nothing outside its folder, and every process, mount and link that it makes ends with it.
isolate() {
  if [[ -z ${SELVAGE_ISOLATED:-} ]]; then
    ((EUID == 0)) || fail "making network namespaces needs root"
    local script
    script=$(realpath "$0")
    begin_check cluster
    SELVAGE_ISOLATED=1 exec unshare --net --mount --uts --ipc --pid --mount-proc --kill-child \
      "$script" "$@"
  fi
  mpiexec=$(cached MPIEXEC_EXECUTABLE)
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /dev/shm
  export TMPDIR=/run
}

# make_hosts COUNT
make_hosts() {
  hostname head
  ip link set lo up
  ip link add network up type bridge
  ip address add "$subnet.254/24" dev network
  printf '127.0.0.1 localhost\n%s head\n' "$subnet.254" >hosts
  local n
  for ((n = 1; n <= $1; ++n)); do
    ip netns add "host$n"
    ip link add "link$n" up master network type veth peer name eth0 netns "host$n"
    ip -n "host$n" address add "$subnet.$n/24" dev eth0
    ip -n "host$n" link set eth0 up
    ip -n "host$n" link set lo up
    echo "$subnet.$n host$n" >>hosts
  done
  mount --bind hosts /etc/hosts
}

# delay_link HOST-NUMBER MILLISECONDS+JITTER puts a slow wire between the host and the bridge.
# It is made in user space, since not every kernel has netem.
delay_link() {
  ip link add "near$1" up type bridge
  ip tuntap add "inner$1" mode tap
  ip tuntap add "outer$1" mode tap
  ip link set "link$1" master "near$1"
  ip link set "inner$1" up master "near$1"
  ip link set "outer$1" up master network
  vde_switch --daemon --hub --tap "inner$1" --sock "/run/wire$1" </dev/null >"wire$1.log" 2>&1
  sleep infinity | wirefilter -v "/run/wire$1:tap://outer$1" -d "$2" >>"wire$1.log" 2>&1 &
}

# cut_link A B silently drops every packet between two hosts, until mend_link A B.
cut_link() {
  ip netns exec "host$1" nft -f - <<RULES
table ip cut {
  chain in { type filter hook input priority 0; ip saddr $subnet.$2 drop; }
}
RULES
  ip netns exec "host$2" nft -f - <<RULES
table ip cut {
  chain in { type filter hook input priority 0; ip saddr $subnet.$1 drop; }
}
RULES
}

mend_link() {
  ip netns exec "host$1" nft delete table ip cut
  ip netns exec "host$2" nft delete table ip cut
}

# bytes_sent HOST-NUMBER DEVICE
bytes_sent() { ip -n "host$1" -json -statistics link show "$2" | jq '.[0].stats64.tx.bytes'; }
