#!/bin/bash
# Usage: discovery.sh BUILD_FOLDER CLIENT
# Five hosts on a bridge, each a network namespace with its own D-Bus and Avahi. All of it lives in namespaces that this
# script makes, so no packet leaves them, and every process ends with the script.
set -euo pipefail

build=$1 client=$2
avahi=$build/avahi
if [[ ${3:-} != inside ]]; then
  isolate=(unshare --map-root-user --net --mount --pid --mount-proc --kill-child)
  if [[ ! -x $avahi/usr/sbin/avahi-daemon ]] || ! "${isolate[@]}" true; then
    echo "This needs user namespaces, and the Avahi daemon that tools/test.sh unpacks."
    exit 77
  fi
  exec "${isolate[@]}" "$0" "$build" "$client" inside
fi

mount -t tmpfs none /run
work=/run/test
mkdir $work
trap 'tail -n 20 $work/*.log' ERR
# Avahi wants a user of that name to own its folder.
printf 'root:x:0:0::/:\navahi:x:0:0::/:\n' >$work/passwd
printf 'root:x:0:\navahi:x:0:\n' >$work/group
mount --bind $work/passwd /etc/passwd
mount --bind $work/group /etc/group
ip link add hub type bridge mcast_snooping 0
ip link set hub up

export OCL_ICD_VENDORS=$build/icd XDG_CACHE_HOME=$work XDG_CONFIG_HOME=$work
unset WEFT_REMOTE_KEY

# on HOST COMMAND...
on() {
  DBUS_SYSTEM_BUS_ADDRESS=unix:path=$work/bus$1 ip netns exec "host$1" "${@:2}"
}

# await TEXT FILE
await() {
  for _ in {1..300}; do
    grep --quiet --no-messages "$1" "$2" && return
    sleep 0.1
  done
  echo "$2 never said '$1'"
  return 1
}

start_avahi() {
  printf '[server]\nhost-name=host%s\n[publish]\npublish-workstation=no\n' "$1" >"$work/avahi$1.conf"
  dbus-daemon --session --address="unix:path=$work/bus$1" --fork
  mkdir -p /run/avahi-daemon
  # shellcheck disable=SC2016
  on "$1" env "LD_LIBRARY_PATH=$(echo "$avahi"/usr/lib/*-gnu)" sh -c 'mount -t tmpfs none /run/avahi-daemon && exec "$@"' - \
    "$avahi/usr/sbin/avahi-daemon" --no-drop-root --no-chroot --no-rlimits --file="$work/avahi$1.conf" \
    &>"$work/avahi$1.log" &
}

# serve HOST OPTION...
serve() {
  on "$1" env WEFT_DEVICES=cpu "$build/bin/weftd" --announce -v all "${@:2}" &>"$work/weftd$1.log" &
  await Listening "$work/weftd$1.log"
}

for host in 1 2 3 4 5; do
  ip netns add host$host
  ip link add port$host master hub up type veth peer name eth0 netns host$host
  on $host ip address add 192.0.2.$host/24 dev eth0
  on $host ip link set eth0 up
  on $host ip link set lo up
done
serve 1 -a 192.0.2.1
serve 2 -a 0.0.0.0 -p 0
serve 3 -a ::
serve 4 -a 192.0.2.4 --key $work/another-key

echo "Without Avahi, both sides name it, and a server that is named still works."
await 'cannot reach the Avahi daemon' $work/weftd1.log
on 5 env WEFT_LOG=1 WEFT_DEVICES=remote WEFT_REMOTE=auto,192.0.2.1 clinfo --list &>$work/named.log
grep 'cannot reach the Avahi daemon' $work/named.log
grep 'Device #0' $work/named.log

echo "With it, the three servers that have the key are used, and the fourth is ignored."
for host in 1 2 3 4 5; do start_avahi $host; done
for host in 1 2 3 4; do await 'is announced' $work/weftd$host.log; done
on 5 env WEFT_LOG=1 WEFT_DEVICES=remote WEFT_REMOTE=auto "$client" &>$work/client.log
grep 'at 192.0.2.4:10998: the other side has another key' $work/client.log
[[ $(grep --count serves $work/weftd4.log) == 0 ]]
