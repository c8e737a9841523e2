# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # harness.sh sets the variables
# What a native app sees of the host's files, while they change. Each test has a mount namespace
# of its own for a host, so its mounts end with it, and "/" is not shared at first.

disks=/srv

# own_host FUNCTION: runs it with an empty, writable folder $disks that every app can see.
own_host() {
	unshare --mount bash -eEuc '
		trap "echo \"FAILED at line \$LINENO: \$BASH_COMMAND\" >&2" ERR
		cd "$top"
		. tools/testing/e2e/harness.sh
		. tools/testing/e2e/view.sh
		cd - >/dev/null
		mount -t tmpfs -o mode=755 disks $disks
		"$0"' "$1"
}

# An app that runs each line that it is sent. It forks only for what needs a program.
agent='while read -r line; do eval "$line" >/tmp/out 2>&1 </dev/null; out=
	while read -r line; do out="$out${out:+ }$line"; done </tmp/out; echo "@reply: $out."; done'

ask() {
	local answer

	answer=$(vyomactl call "$1" --timeout 120 -- "$2")
	echo "${answer%.}"
}

# comes_to APP TEXT COMMAND: waits until the app's answer is TEXT.
comes_to() {
	eventually says "$2" ask "$1" "$3"
}

# Makes the image "stick", with a folder "sub". Anyone may write to both.
make_stick() {
	mkdir -p contents/sub
	chmod 777 contents/sub
	echo stick >contents/label
	modprobe -a loop ext4
	mkfs.ext4 -q -O ^has_journal -d contents stick 2M >/dev/null
	stick=$(losetup --find --show stick)
	trap 'losetup --detach $stick' EXIT
}

# released FOLDER RUNNER...: unmounts the stick, and the runners have no part in releasing it.
released() {
	kill -STOP "${@:2}"
	umount "$1"
	[ ! -e "/sys/fs/ext4/${stick##*/}" ] || fail "the stick is still in use after umount $1"
	kill -CONT "${@:2}"
}

unmounting() {
	make_stick
	shell_app a "$agent"
	mkdir -p $disks/deep/er

	mount "$stick" $disks/deep/er
	start a etc/a
	is stick "$(ask a "cat $disks/deep/er/label")"
	ask a "exec 7<$disks/deep/er/label"
	refuses 32 busy umount $disks/deep/er
	ask a 'exec 7<&-'
	released $disks/deep/er $!

	# On a top-level folder, and then on top of another mount.
	for folder in /media $disks/deep; do
		[ "$folder" = /media ] || mount -t tmpfs below "$folder"
		mount "$stick" "$folder"
		comes_to a stick "cat $folder/label"
		released "$folder" $!
		is '' "$(ask a "ls $folder")"
	done
}

test_an_unmount_releases_the_disk_or_is_refused() {
	own_host unmounting
}

unmounting_grants() {
	local runners=()

	make_stick
	mount --make-rshared /
	mkdir -m 777 $disks/stick
	mount "$stick" $disks/stick
	chmod 777 $disks/stick
	shell_app whole "$agent"
	row whole "dirs = ['$disks/stick::/stick']"
	row whole 'name = "part"' \
		"dirs = ['$disks/stick/sub', { host = '$disks/stick/sub', guest = '/ro', read_only = true }]"
	boot
	ready whole part
	runners=("$(runner_of whole)" "$(runner_of part)")
	ask whole 'echo one >/stick/one'
	is 'two stick' "$(ask part "echo two >$disks/stick/sub/two; cat /ro/two $disks/stick/label")"
	released $disks/stick "${runners[@]}"

	logged part "incomplete: $disks/stick/sub, which the app sees as .* is gone"
	has 'is gone' "$(</run/vyoma/problems/view/part)"
	comes_to whole under 'echo under >/stick/under && cat /stick/under'
	mount "$stick" $disks/stick
	is one "$(ask whole 'cat /stick/one')"
	logged part 'complete again'
	[ ! -e /run/vyoma/problems/view/part ] || fail "the problem is still on record"
	is two "$(ask part "cat $disks/stick/sub/two")"
	released $disks/stick "${runners[@]}"
}

test_a_granted_disk_is_released_and_comes_back() {
	own_host unmounting_grants
}

mounting() {
	local place runner

	mkdir -p $disks/{rw/card,ro/card,other}
	chmod 777 $disks/rw
	shell_app a "$agent"
	row a "dirs = ['$disks/rw::/rw', { host = '$disks/ro', guest = '/ro', read_only = true }]"
	boot
	ready a
	runner=$(runner_of a)

	# With its runner stopped, the app has all the time that it needs to find a way in.
	kill -STOP "$runner"
	for place in rw/card rw ro/card other; do
		mount -t tmpfs card $disks/$place
		echo $place >$disks/$place/label
		ask a "echo x >/$place/new; echo x >$disks/$place/stray" >/dev/null
		[[ $place != rw* ]] || is x "$(<$disks/$place/new)"
	done
	kill -CONT "$runner"
	comes_to a 'ro/card other' "cat /ro/card/label $disks/other/label"
	is '' "$(find $disks/{ro,other} -name new -o -name stray)"
	has Read-only "$(ask a 'echo x >/ro/card/new')"
	has "$disks/other ro,nosuid,nodev" "$(<"/proc/$(pid_of a)/mountinfo")"

	umount $disks/other
	comes_to a '' "ls $disks/other"
}

test_a_later_mount_is_seen_and_writable_only_in_a_grant() {
	own_host mounting
}

replacing_grants() {
	mkdir -p $disks/top/rw state
	chmod 777 $disks/top/rw
	mount -t tmpfs -o mode=700 state state
	shell_app a "$agent" 'filesystem = true'
	row a "dirs = ['$disks/top/rw::/rw']"
	boot
	ready a
	mv $disks/top/rw $disks/top/old
	mkdir -m 777 $disks/top/rw
	echo second >$disks/top/rw/file
	comes_to a second 'cat /rw/file'

	mount -t tmpfs top $disks/top
	mkdir -m 777 $disks/top/rw
	echo third >$disks/top/rw/file
	comes_to a third 'cat /rw/file'

	# A link that an app has made leads no grant anywhere.
	ln -s "$PWD/etc" $disks/top/link
	chown -h "$(field a .uid)" $disks/top/link
	rm -r $disks/top/rw
	mv $disks/top/link $disks/top/rw
	logged a "an app's link"
	has denied "$(ask a 'cat /rw/boot.toml')"

	rm $disks/top/rw
	mkdir -m 777 $disks/top/rw
	mount -o remount,ro $disks/top
	mount -o remount,bind,ro state
	vyomactl restart a
	is 2 "$(ask a 'touch /rw/x /data/x 2>&1 | grep -c Read-only')"
	mount -o remount,rw $disks/top
	mount -o remount,bind,rw state
	comes_to a '' 'touch /rw/x /data/x'
}

test_a_granted_folder_is_followed_when_replaced_or_remounted() {
	own_host replacing_grants
}

# put TEXT FILE: as an editor does.
put() {
	echo "$1" >"$2.new"
	mv "$2.new" "$2"
}

wakeups() {
	awk '/ctxt_switches/ { sum += $2 } END { print sum }' /proc/"$1"/task/*/status
}

replacing_files() {
	local runner before

	mount -o remount,bind,rw /
	mkdir upper work
	mount -t overlay -o lowerdir=/etc,upperdir=upper,workdir=work etc /etc
	trap 'rm -rf /run/view-dns /tmp/view-named /view-new' EXIT
	ln -sf /run/view-dns /etc/resolv.conf
	manifest a /bin/sh '"app.sh", "/tmp/view-named/file"' 'network = true'
	echo "$agent" >etc/a/app.sh
	chmod 700 etc/a
	start a etc/a
	runner=$!

	for text in first second; do
		put $text /run/view-dns
		put $text etc/a/setting
		rm -rf /tmp/view-named /view-new
		mkdir /tmp/view-named /view-new
		echo $text | tee /tmp/view-named/file >/view-new/file
		comes_to a "$text $text $text $text" \
			'cat /etc/resolv.conf setting /tmp/view-named/file /view-new/file'
	done
	rm etc/a/setting
	comes_to a 'app.sh vyoma.toml' ls

	sleep 0.5
	before=$(wakeups $runner)
	touch unrelated /tmp/view-named/more
	sleep 1
	is "$before" "$(wakeups $runner)"
}

test_files_that_come_later_or_are_replaced_are_followed() {
	own_host replacing_files
}

test_more_apps_follow_than_one_user_has_inotify_instances() {
	local limit=/proc/sys/fs/inotify/max_user_instances name

	# shellcheck disable=SC2064 # it is today's value that is to be put back
	trap "echo $(<$limit) >$limit" EXIT
	echo 1 >$limit
	for name in a b; do
		shell_app $name "$agent"
		chmod 700 etc/$name
		start $name etc/$name
	done
	for name in a b; do
		echo late >etc/$name/file
		comes_to $name late 'cat file'
	done
}

# secret_app NAME FILE: a manifest with a secret.
secret_app() {
	mkdir -p "$(dirname "$2")"
	printf '%s\n' '[app]' "name = '$1'" 'exec = "/bin/sh"' 'args = ["agent.sh"]' \
		"env = { KEY = 'secret-$1' }" '[capabilities]' 'stdio = true' 'filesystem = true' >"$2.new"
	mv "$2.new" "$2"
	echo "$agent" >"$(dirname "$2")/agent.sh"
}

# secrets APP: all that it can find.
secrets() {
	ask "$1" "grep -rhos 'secret-[a-z]*' . $PWD/ $disks /etc/vyoma /var/*/vyoma | sort -u"
}

hiding() {
	local manifest

	secret_app flat etc/flat.toml
	secret_app beside etc/beside.toml
	secret_app nested etc/apps/nested/vyoma.toml
	secret_app outside $disks/outside/vyoma.toml
	secret_app loose $disks/loose.toml
	secret_app late etc/late.toml
	for manifest in flat.toml beside.toml apps/nested $disks/{outside,loose.toml}; do
		printf '[[apps]]\nmanifest = "%s" # secret-boot\n' "$manifest" >>etc/boot.toml
	done
	sed -i '/^manifest.*\(beside\|loose\)/a autostart = false' etc/boot.toml
	mkdir -p etc/keys state logs $disks/alias
	mount --bind etc $disks/alias
	mount -t tmpfs cache /var/cache/vyoma
	echo secret-file | tee etc/{boot.toml~,.boot.toml.swp,keys/key} {state,logs}/file \
		/var/cache/vyoma/file >/dev/null
	boot
	chmod -R a+rX .
	is 'secret-flat secret-late' "$(secrets flat)"
	is secret-nested "$(secrets nested)"

	printf '[[apps]]\nmanifest = "late.toml"\nautostart = false\n' >>etc/boot.toml
	vyomactl reload
	put "$(<etc/boot.toml)" etc/boot.toml
	secret_app beside etc/beside.toml
	secret_app loose $disks/loose.toml
	put shared etc/notes
	comes_to flat shared 'cat notes'
	is secret-flat "$(secrets flat)"
	is secret-outside "$(secrets outside)"
	is /sys/fs/cgroup/vyoma/flat/memory.max "$(ask flat 'echo /sys/fs/cgroup/vyoma/*/memory.max')"
}

test_an_app_sees_no_config_state_or_log_but_its_own() {
	own_host hiding
}

hiding_with_a_wrong_row() {
	secret_app sound etc/sound.toml
	secret_app wrong etc/wrong.toml
	printf '[[apps]]\nmanifest = "%s"\nrestart = "%s"\n' sound.toml never wrong.toml often \
		>etc/boot.toml
	boot
	chmod -R a+rX .
	is secret-sound "$(secrets sound)"
}

test_a_wrong_row_changes_what_no_other_app_sees() {
	own_host hiding_with_a_wrong_row
}

hiding_by_hand() {
	local folder

	for folder in /etc/vyoma /var/{lib,log,cache}/vyoma; do
		mount -t tmpfs -o mode=755 private "$folder"
		echo secret-file >"$folder/file"
	done
	secret_app a /etc/vyoma/a/vyoma.toml
	secret_app b /etc/vyoma/b/vyoma.toml
	# Its data is still that of the user nobody.
	mkdir -p /var/lib/vyoma/by-hand/a
	install -o 65534 -m 600 /etc/passwd /var/lib/vyoma/by-hand/a/old
	start a /etc/vyoma/a
	start b /etc/vyoma/b
	is secret-a "$(secrets a)"
	is '' "$(ask a 'echo more >>/data/old')"
	has 'No such file' "$(ask a "cat /proc/$(pid_of b)/environ")"
	has 'not permitted' "$(ask a "kill -0 $(pid_of b)")"
}

test_apps_run_by_hand_learn_nothing_of_each_other() {
	own_host hiding_by_hand
}

# The guest's initramfs is still there, under its root. This makes it the root again.
on_initramfs='
import ctypes, os, sys
libc = ctypes.CDLL(None)
cwd, own = os.getcwd(), os.open("/proc/self/ns/mnt", os.O_RDONLY)
links = {p: os.readlink(p) for p in ("/bin", "/lib", "/lib64", "/sbin") if os.path.islink(p)}
tops = {"/usr", "/etc", "/dev", "/proc", "/run", "/sys", "/srv", os.environ["build"]}
AT_FDCWD, CLONE_RECURSIVE, PRIVATE_RECURSIVE, DETACH, EMPTY_PATH = -100, 0x8001, 0x44000, 2, 4
trees = {p: libc.open_tree(AT_FDCWD, p.encode(), CLONE_RECURSIVE) for p in sorted(tops)}
assert not libc.mount(None, b"/", None, PRIVATE_RECURSIVE, None) and not libc.umount2(b"/", DETACH)
assert not libc.setns(own, 0)
for path, tree in trees.items():
    os.makedirs(path, exist_ok=True)
    assert not libc.move_mount(tree, b"", AT_FDCWD, path.encode(), EMPTY_PATH)
for path, target in links.items():
    os.path.lexists(path) or os.symlink(target, path)
os.chdir(cwd)
os.execvp(sys.argv[1], sys.argv[1:])'

from_initramfs() {
	make_stick
	mkdir $disks/stick
	mount "$stick" $disks/stick
	mount --make-rshared /
	manifest a /usr/bin/sh '"app.sh"'
	echo "$agent" >etc/a/app.sh
	unshare --mount --propagation unchanged python3 -S -c "$on_initramfs" vyoma-run etc/a </dev/null &
	ready a
	is stick "$(ask a "cat $disks/stick/label")"
	has ' - rootfs ' "$(</proc/$!/mountinfo)"
	released $disks/stick $!
}

test_a_box_can_run_from_its_initramfs() {
	own_host from_initramfs
}
