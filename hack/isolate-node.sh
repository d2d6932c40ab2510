#!/usr/bin/env bash
# Runs a command in cgroups and namespaces of its own, where a kubelet can change nothing on the host
# and no packet can leave. With --check it only says whether this machine can.
set -euo pipefail

self=$(realpath "$0")
tools=$(dirname "$self")/../.tools/node
hierarchies=(cpu cpuacct cpuset memory devices freezer blkio pids systemd)
# A kubelet writes these for the whole machine, unless it finds them set.
kubelet_sysctls=(vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1
	kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000)
namespaces=(--net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc --propagation private)

refuse() {
	echo "This machine cannot run make test-node: $1." >&2
	exit 1
}

# own_cgroup prints our place in a hierarchy, and fails unless the hierarchy has that one controller.
own_cgroup() {
	awk -F: -v name="$1" '$2 == name || $2 == "name=" name { print "/sys/fs/cgroup/" name $3; found = 1 } END { exit !found }' /proc/self/cgroup
}

check() {
	[[ $(uname -sm) == "Linux x86_64" ]] || refuse "it needs Linux on x86-64"
	((EUID == 0)) || refuse "it needs root"
	for name in "${hierarchies[@]}"; do
		[[ -w $(own_cgroup "$name") ]] || refuse "it needs cgroup v1, with a writable hierarchy at /sys/fs/cgroup/$name for $name alone"
	done
	unshare "${namespaces[@]}" true || refuse "it may not make namespaces"
	grep -qw overlay /proc/filesystems || refuse "its kernel has no overlayfs"
	[[ -d /proc/sys/net/bridge ]] || refuse "its kernel has not loaded br_netfilter"
}

# Mounts and links are left out: other programs add their own meanwhile, and ours end with the namespaces.
host_settings() {
	(cd /proc/sys && grep -H . "${kubelet_sysctls[@]%=*}" net/ipv4/ip_forward net/bridge/bridge-nf-call-iptables kernel/hostname)
}

outside() {
	check
	before=$(host_settings)
	dir=$(mktemp -d -t kubeflow-routing-node-XXXXXX)
	cgroups=()
	trap clean_up EXIT
	trap 'exit 1' HUP INT TERM
	for name in "${hierarchies[@]}"; do
		parent=$(own_cgroup "$name")
		cgroups+=("$parent/${dir##*/}")
		mkdir "${cgroups[-1]}"
		if [[ $name == cpuset ]]; then
			cat "$parent/cpuset.cpus" >"${cgroups[-1]}/cpuset.cpus"
			cat "$parent/cpuset.mems" >"${cgroups[-1]}/cpuset.mems"
		elif [[ $name == cpu ]]; then
			# A cgroup weighs as much as one process, so a build beside it would starve the whole cluster.
			echo $((16 * 1024)) >"${cgroups[-1]}/cpu.shares"
		fi
	done
	(
		for cgroup in "${cgroups[@]}"; do echo "$BASHPID" >"$cgroup/cgroup.procs"; done
		exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin unshare "${namespaces[@]}" "$self" --inside "$dir" "$@"
	) &
	child=$!
	wait "$child"
}

clean_up() {
	local status=$?
	# The end of unshare kills the namespace's first process, and the kernel then ends all the others.
	if [[ -n $(jobs -pr) ]]; then kill -KILL "$child"; fi
	for cgroup in "${cgroups[@]}"; do
		for _ in {1..100}; do
			[[ -d $cgroup ]] || break
			find "$cgroup" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.2
		done
		[[ ! -d $cgroup ]] || { echo "The cgroup $cgroup is left." >&2 && status=1; }
	done
	! grep -F "$dir" /proc/self/mounts >&2 || { echo "Those mounts reached the host." >&2 && exit 1; }
	rm -rf "$dir"
	diff <(echo "$before") <(host_settings) >&2 || { echo "Those settings of the host changed." >&2 && status=1; }
	exit "$status"
}

inside() {
	(($$ == 1)) || refuse "--inside is only for this script's own use"
	local dir=$1
	shift
	mkdir "$dir"/{bin,lib,log,sysctl}

	# Mounted again, each hierarchy shows only our subtree, so the kubelet's cgroups land in it.
	mount -t sysfs sysfs /sys
	mount -t tmpfs tmpfs /sys/fs/cgroup
	for name in "${hierarchies[@]}"; do
		mkdir "/sys/fs/cgroup/$name"
		mount -t cgroup -o "${name/systemd/none,name=systemd}" cgroup "/sys/fs/cgroup/$name"
	done

	for name in vm kernel fs; do
		mount --bind "/proc/sys/$name" "/proc/sys/$name"
		mount -o remount,bind,ro "/proc/sys/$name"
	done
	for setting in "${kubelet_sysctls[@]}"; do
		name=${setting%=*}
		echo "${setting#*=}" >"$dir/sysctl/${name##*/}"
		mount --bind "$dir/sysctl/${name##*/}" "/proc/sys/$name"
	done

	# Sockets, CNI's state and pods' logs have fixed paths.
	echo "nameserver 10.200.0.1" >"$dir/resolv.conf"
	mount --bind "$dir/resolv.conf" /etc/resolv.conf
	mount -t tmpfs tmpfs /run
	mount --bind "$dir/lib" /var/lib
	mount --bind "$dir/log" /var/log
	mount --make-rshared /

	for program in bin/ip usr/sbin/nft; do
		printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' "$tools/usr/lib/x86_64-linux-gnu:$tools/lib/x86_64-linux-gnu" "$tools/$program" >"$dir/bin/${program##*/}"
	done
	chmod +x "$dir"/bin/*
	PATH=$dir/bin:$tools/usr/bin:$tools/usr/sbin:$PATH

	# There is no default route, and no link to the host.
	ip link set lo up
	ip link add cni0 address 02:00:0a:c8:00:01 type bridge
	ip address add 10.200.0.1/24 dev cni0
	ip link set cni0 up
	ip route add 10.96.0.0/16 dev cni0
	echo 1 >/proc/sys/net/ipv4/ip_forward
	echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables

	# As the first process, this shell must stay to reap the containers' shims.
	ISOLATED_NODE_DIR=$dir HOME=$dir TMPDIR=$dir "$@" &
	wait $!
}

case ${1-} in
--check) check ;;
--inside) shift && inside "$@" ;;
*) outside "$@" ;;
esac
