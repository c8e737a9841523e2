# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # harness.sh sets the variables
# Keys and packages, beside minisign and tar. These need no guest.

store=$build/tools/testing/host/store
stored=state/packages/acme+counter/1.0.0

# app [LINE...]: makes the folder app/; the lines take the place of those under [app].
app() {
	(($#)) || set -- 'name = "acme/counter"' 'version = "1.0.0"' 'wasm = "./app.wasm"'
	mkdir -p app/www etc/keys
	printf '%s\n' '[app]' "$@" >app/vyoma.toml
	printf '\0asm\1\0\0\0' >app/app.wasm
	echo hello >'app/www/grüß dich.txt'
}

pack() {
	vyomactl pack app --key acme.key --out "${1:-a.vpk}"
}

# Leaves a.vpk, and its files in x/.
packed() {
	app
	vyomactl keygen acme --no-password
	cp acme.pub etc/keys
	pack
	unpacked
}

unpacked() {
	rm -rf x
	mkdir x
	tar xf a.vpk -C x
}

# retar [OPTION...]: makes b.vpk of x/.
retar() {
	tar czf b.vpk -C x "$@" .
}

# Lists and signs whatever x/ now holds, as a publisher with other tools might.
resign() {
	local file

	sed -i '4,$d' x/vyoma.contents
	(cd x && find . -type f ! -name 'vyoma.contents*' -printf '%P\n') | LC_ALL=C sort |
		while read -r file; do
			echo "$(sha256sum <"x/$file" | cut -c -64) $(stat -c %s "x/$file") $file"
		done >>x/vyoma.contents
	minisign -S -s acme.key -m x/vyoma.contents "$@"
}

# refused PART: b.vpk is, and nothing of it stays. Then x/ is as new.
refused() {
	refuses 1 "$1" "$store" b.vpk
	is '' "$(find state -mindepth 3 2>/dev/null)"
	unpacked
}

test_minisign_verifies_ours_and_signs_with_our_key() {
	packed
	is 600 "$(stat -c %a acme.key)"
	prints 'acme/counter 1.0.0' minisign -V -H -Q -p acme.pub -m x/vyoma.contents
	for legacy in '' -l; do
		resign $legacy
		retar
		prints 'acme/counter 1.0.0' "$store" b.vpk
	done
}

test_our_password_opens_in_minisign() {
	echo 'open sesame' | vyomactl keygen acme
	echo 'open sesame' | minisign -S -s acme.key -m acme.pub
	minisign -V -p acme.pub -m acme.pub
}

test_keys_of_minisign_are_ours_too() {
	app
	minisign -G -W -s acme.key -p etc/keys/acme.pub
	pack </dev/null
	prints 'acme/counter 1.0.0' "$store" a.vpk
	printf 'sesame\nsesame\n' | minisign -G -f -s acme.key -p etc/keys/acme.pub
	refuses 1 'the signature is by key' "$store" a.vpk
	refuses 1 'needs a password' pack </dev/null
	refuses 1 'not the password of acme.key' pack <<<wrong
	pack <<<$'sesame\r'
	prints 'acme/counter 1.0.0' "$store" a.vpk
}

test_a_terminal_is_asked_twice() {
	exits 1 script -qfec 'vyomactl keygen acme' .screen < <(
		eventually grep Password .screen && echo sesame
		eventually grep again .screen && echo barley
	)
	has 'passwords differ' "$out"
	lacks sesame "$out"
	is '' "$(ls)"
}

test_keygen_never_overwrites() {
	refuses 1 'say --no-password' vyomactl keygen acme </dev/null
	refuses 1 'too long' vyomactl keygen acme < <(printf '%01001d\n' 0)
	echo mine >acme.pub
	refuses 1 'acme.pub exists' vyomactl keygen acme --no-password
	is acme.pub "$(ls)"
	mv acme.pub acme.key
	refuses 1 'acme.key exists' vyomactl keygen acme --no-password
	is mine "$(cat acme.*)"
}

test_key_files_as_people_save_them() {
	packed
	cp acme.key good.key
	# shellcheck disable=SC2016 # these are for sed
	for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/.*/\n  & \n/' 1d '$s/.\{40\}/&\n/g'; do
		sed "$edit" good.key >acme.key
		sed "$edit" acme.pub >etc/keys/acme.pub
		pack b.vpk
		cmp a.vpk b.vpk
		"$store" b.vpk
	done
	cp good.key etc/keys/acme.pub
	refuses 1 'acme.pub is a secret key' "$store" a.vpk
	iconv -t UTF-16 acme.pub >etc/keys/acme.pub
	refuses 1 'save it as UTF-8' "$store" a.vpk
	sed '2s/.$/\xff/' acme.pub >etc/keys/acme.pub
	refuses 1 'not one whole key' "$store" a.vpk
	cp acme.pub acme.key
	refuses 1 'acme.key is a public key' pack
	head -c 150 good.key >acme.key
	refuses 1 'not one whole key' pack
	sed -E '2{s/^(.{100})A/\1B/;t;s/^(.{100})./\1A/}' good.key >acme.key
	refuses 1 'acme.key is damaged' pack
}

test_packing_twice_gives_the_same_bytes() {
	packed
	is $'vyoma.contents\nvyoma.contents.minisig\napp.wasm\nvyoma.toml\nwww/grüß dich.txt' \
		"$(LC_ALL=C.UTF-8 tar tf a.vpk)"
	sleep 1
	touch -d 2001-01-01 x/app.wasm
	chmod 700 x/vyoma.toml
	ln -s x link
	vyomactl pack link// --key acme.key --out b.vpk
	cmp a.vpk b.vpk
}

test_pack_leaks_nothing() {
	packed
	mkdir app/.git
	echo secret | tee app/.git/config app/www/.env app/old.VPK
	cp acme.key app/www/notes.txt
	iconv -t UTF-16 acme.key >app/wide.txt
	openssl genpkey -algorithm ed25519 -out app/tls.pem
	cp a.vpk app/renamed
	touch app/out
	for _ in 1 2; do
		exits 0 pack app/out
		cmp a.vpk app/out
	done
	has '8B  app.wasm' "$out"
	has 'left out www/notes.txt, which holds a secret key' "$out"
	has 'packed acme/counter 1.0.0 into app/out: 3 files' "$out"
	refuses 1 'acme.key exists, and is no package' pack acme.key
	ln -s ../acme.key app/link
	refuses 1 "'link' is a link" pack
	rm app/link
	mkfifo app/fifo
	refuses 1 "'fifo' is a special file" pack
}

test_pack_refuses_what_is_no_package() {
	local name='name = "acme/counter"' version='version = "1"' wasm='wasm = "app.wasm"'

	packed
	cp a.vpk b.vpk
	while IFS='|' read -r sentence first second third; do
		app "${first:-$name}" "${second:-$version}" "${third:-$wasm}"
		refuses 1 "$sentence" pack
	done <<-EOF
		:2: 'counter' has no publisher|name = "counter"
		:1: a package needs a version||#
		:3: a package needs a version in quotes||version = 1.10
		:3: '1 beta' is not a version||version = "1 beta"
		:3: '..' is not a version||version = ".."
		too long for a version||version = "$(printf '%065d' 1)"
		:4: a package is WebAssembly only|||exec = "/bin/sh"
		leaves the package|||wasm = "../x/app.wasm"
		leaves the package|||wasm = "$PWD/app/app.wasm"
		is not WebAssembly|||wasm = "vyoma.toml"
	EOF
	app "$name" "$version" "$wasm" "wasm_sha256 = \"$(printf '%064d' 1)\""
	refuses 1 'does not match wasm_sha256' pack
	app
	truncate -s 1T app/big
	refuses 1 'more than 256 MiB' pack
	rm app/big
	(cd app/www && seq 9998 | xargs touch)
	refuses 1 'more than 10000 files' pack
	cmp a.vpk b.vpk
	refuses 2 'needs --key and --out' vyomactl pack app
}

test_plain_tar_can_put_it_together_again() {
	packed
	for options in --format=gnu --format=pax --format=ustar --sort=name; do
		rm -rf state
		retar $options
		(umask 077 && prints 'acme/counter 1.0.0' "$store" b.vpk)
		diff -r x $stored
	done
	is $'d755\nf644' "$(find $stored -printf '%y%m\n' | sort -u)"
	is 700 "$(stat -c %a state/packages)"
	rm -r state
	tar czf b.vpk x
	refused 'inside a folder of the archive'
	tar cJf b.vpk -C x .
	refused 'a tar file compressed by gzip'
}

test_a_package_that_is_not_as_signed() {
	packed
	echo HELLO >x/www/gr*
	retar
	refused 'dich.txt'\'' has changed since it was signed'
	echo more >>x/app.wasm
	retar
	refused "'app.wasm' has changed"
	rm x/app.wasm
	retar
	refused "'app.wasm' is missing"
	touch x/extra$'\xff'
	retar
	refused "'extra\\xff' is not in the signed list"
	retar --hard-dereference app.wasm
	refused "'app.wasm' is in the archive twice"
	sed -i s/1.0.0/9.0.0/ x/vyoma.contents
	retar
	refused 'the signature does not hold'
	sed -i '3s/1.0.0/9.0.0/' x/vyoma.contents.minisig
	retar
	refused 'the signature does not hold'
	sed -i 2d x/vyoma.contents.minisig
	retar
	refused 'the signature is damaged'
	rm x/vyoma.contents.minisig
	retar
	refused 'it is not signed'
	sed -i '1s/1/2/' x/vyoma.contents
	retar
	refused 'of format 2, and this Vyoma reads format 1'
	head -c -4 a.vpk >b.vpk
	refused truncated
	: >b.vpk
	refused empty
	cp a.vpk b.vpk
	rm etc/keys/acme.pub
	refused "unknown publisher 'acme': to trust it, copy its public key to etc/keys/acme.pub"
}

test_entries_that_no_package_has() {
	packed
	retar -P --transform 's,^./app.wasm,../../../../escaped,'
	refused 'leaves the package'
	retar -P --transform "s,^./app.wasm,$PWD/escaped,"
	refused 'leaves the package'
	[ ! -e escaped ]
	ln -sf vyoma.toml x/app.wasm
	retar
	refused "'app.wasm' is a link"
	ln -f x/app.wasm x/vyoma.toml
	retar --sort=name
	refused "'vyoma.toml' is a link"
	mkfifo x/fifo
	retar
	refused "'fifo' is a special file"
	touch x/$'\e[2J'
	retar
	refused "'\\x1b[2J' has a control character"
}

test_a_signature_does_not_lift_the_rules() {
	packed
	sed -i 's,./app.wasm,../../../../app/app.wasm,' x/vyoma.toml
	resign
	retar
	refused "b.vpk: vyoma.toml:4: '../../../../app/app.wasm' is a path that leaves"
	sed -i 's,^wasm.*,exec = "/bin/sh",' x/vyoma.toml
	resign
	retar
	refused 'WebAssembly only'
	sed -i s,acme/counter,other/counter, x/vyoma.toml
	resign
	retar
	refused 'the manifest is of other/counter 1.0.0, but the list of acme/counter'
	sed -i s/1.0.0/2.0.0/ x/vyoma.toml
	resign
	retar
	refused 'the manifest is of acme/counter 2.0.0'
	sed -i '3s,1.0.0,../1,' x/vyoma.contents
	resign
	retar
	refused "'../1' is not a version"
}

test_the_limits_hold_whatever_the_headers_claim() {
	packed
	truncate -s 1T x/app.wasm
	retar --sparse
	refused 'more than 256 MiB'
	sed -i '4s/ 8 / 268435456 /' x/vyoma.contents
	minisign -S -s acme.key -m x/vyoma.contents
	retar
	refused 'more than 256 MiB'
	# No header tells of what follows the end of the archive.
	head -c 16M /dev/zero | gzip >zeros.gz
	for _ in {1..21}; do cat zeros.gz; done | cat a.vpk - >b.vpk
	refused 'more than 256 MiB'
	(cd x/www && seq 10001 | xargs touch)
	tar czf b.vpk -C x www
	refused 'more than 10000 files'
}

# libarchive would take 48 MB for this map, which packs into 4 KB and needs no signature.
test_an_endless_sparse_map_is_refused() {
	packed
	python3 - <<-'EOF'
		import io, tarfile
		pieces = b"1000000\n" + b"0\n0\n" * 1000000
		entry = tarfile.TarInfo("sparse")
		entry.size = len(pieces)
		entry.pax_headers = {"GNU.sparse.major": "1", "GNU.sparse.minor": "0"}
		with tarfile.open("b.vpk", "w:gz") as tar: tar.addfile(entry, io.BytesIO(pieces))
	EOF
	refused 'a header in it has more than 1 MiB'
}

# A limit on the size of a file fails a write as a full disk does, and needs no mount.
test_a_write_that_finds_no_room() {
	packed
	head -c 100K /dev/urandom >app/big
	pack b.vpk
	ulimit -f 50
	refused 'make room on that disk'
	refuses 1 'make room on that disk' pack
	is '' "$(find . -name '.vpk-*')"
	"$store" a.vpk
}

test_only_vyoma_pack_links_libarchive() {
	has libarchive "$(ldd "$top/build/bin/vyoma-pack")"
	lacks libarchive "$(ldd "$top"/build/bin/{vyomad,vyomactl})"
}
