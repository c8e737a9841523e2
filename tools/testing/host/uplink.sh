# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2016 # link/piped.sh sets $feed and $link; a topic has a "$"
# The link's topics, spool and connection, with a real Mosquitto and no module.

# shellcheck source=tools/testing/link/piped.sh
. tools/testing/link/piped.sh

# fails_with CAUSE PART [JSON-MEMBERS]
fails_with() {
	link_start "${3:-}"
	soon grep -q 'not connected' link.err
	shows ".cause == \"$1\" and .up == false"
	has "$2" "$(status .detail)"
	link_stop
	rm link.err
}

test_readings_go_up_in_order_through_an_outage_and_a_restart() {
	local began=$((${EPOCHREALTIME/./} / 1000)) topic text seq time

	piped_begin
	mosquitto_with
	listen
	link_start
	readings 1 3000
	heard 1
	broker_stop
	readings 3001 6000
	link_stop
	spool_readings 6001 9000
	mosquitto_with
	link_start
	echo 'VYOMA_TOPIC:meter/2:9001' >&"$feed"
	heard 9001
	is 1-9001 "$(runs)"
	is '' "$(awk '$3 != "seq:" $2' heard)"
	is 1 "$(cut -d ' ' -f 5 heard | sort -u | wc -l)"
	read -r topic text seq time _ < <(tail -n 1 heard)
	is 'vyoma/one/meter/2 9001 seq:9001' "$topic $text $seq"
	((began <= ${time#time:} && ${time#time:} <= ${EPOCHREALTIME/./} / 1000))
	shows '.up and .cause == "" and .waiting == 0 and .oldest_ms == null and .dropped == {}'
}

test_a_line_that_is_acknowledged_in_time_never_touches_the_disk() {
	local before

	piped_begin
	mosquitto_with
	link_start
	shows .up
	sleep 1.2
	before=$(cat spool/* | cksum)
	readings 1 10
	shows '.counts.sent == 10'
	sleep 1.2
	is "$before" "$(cat spool/* | cksum)"
	# And then it sleeps.
	before=$(grep ctxt "/proc/$link/status")
	sleep 1.2
	is "$before" "$(grep ctxt "/proc/$link/status")"
}

test_after_a_kill_the_numbers_jump_and_never_repeat() {
	piped_begin
	mosquitto_with
	listen
	link_start
	readings 1 5
	shows '.counts.sent == 5'
	broker_stop
	readings 6 10
	soon grep -q meter/1:10 spool/spool.db-wal
	link_kill
	mosquitto_with
	link_start
	readings 11 12
	heard 12
	is '1 2 3 4 5 6 7 8 9 10 10000001 10000002' "$(sed 's/.*seq:\([0-9]*\).*/\1/' heard | xargs)"
	is 1 "$(cut -d ' ' -f 5 heard | sort -u | wc -l)"
}

test_a_full_spool_drops_its_oldest_and_keeps_its_size() {
	local dropped

	piped_begin
	spool_readings 1 150000 'spool: 1048576'
	dropped=$(status '.dropped["spool-full"]')
	is $((150000 - dropped)) "$(status .waiting)"
	(($(cat spool/* | wc -c) <= 1048576 && dropped < 110000))
	# A limit that is lowered holds too.
	spool_readings 150001 150002 'spool: 524288'
	dropped=$((dropped + $(status '.dropped["spool-full"]')))
	mosquitto_with
	listen
	link_start 'spool: 524288'
	heard 150002
	is "$((dropped + 1))-150002" "$(runs)"
	link_stop
	(($(stat -c %s spool/spool.db) <= 524288))
}

test_a_damaged_spool_is_set_aside_and_the_rest_of_it_goes_up() {
	piped_begin
	spool_readings 1 8000
	spool_readings 8001 8001
	dd if=/dev/zero of=spool/spool.db bs=1K seek=60 count=2 conv=notrunc status=none
	mosquitto_with
	listen
	link_start
	heard 8001
	readings 8002 8002
	heard 8002
	[[ $(runs) =~ ^1-([0-9]+)\ ([0-9]+)-8002$ ]] || fail "$(runs)"
	shows ".counts[\"spools-damaged\"] == 1 and .dropped.damaged == ${BASH_REMATCH[2]} - ${BASH_REMATCH[1]} - 1"
	cmp -i 60K:0 -n 2K spool/spool.db.damaged /dev/zero
	link_stop

	# With nothing left to say how far the numbers had come, they begin again in a new series.
	echo 'no database' | tee spool/spool.db >spool/spool.db-wal
	link_start
	readings 8003 8003
	heard 8003
	has ' 8003 seq:1 ' "$(tail -n 1 heard)"
	numbers_are_unique
	is 'no database' "$(<spool/spool.db.damaged)"
}

test_a_newer_spool_is_left_alone() {
	local before

	piped_begin
	spool_readings 1 3
	python3 -c 'import sqlite3; sqlite3.connect("spool/spool.db").execute("PRAGMA user_version = 2")'
	before=$(cksum <spool/spool.db)
	mosquitto_with
	listen
	link_start
	readings 4 5
	heard 5
	shows '.up and .cause == "spool-newer"'
	link_stop
	is 4-5 "$(runs)"
	is "$before" "$(cksum <spool/spool.db)"
}

test_each_failure_to_connect_has_its_cause() {
	piped_begin
	fails_with unreachable 'Connection refused'
	certify expired -days -1
	mosquitto_with
	fails_with certificate-expired 'renew cert' 'cert: "certs/expired.crt", key: "certs/expired.key"'
	fails_with login 'check cert' 'cert: null, key: null'
	fails_with certificate 'not trusted' 'ca: "certs/one.crt"'
	fails_with certificate 'hostname mismatch' 'host: "localhost"'
	fails_with credentials 'certs/expired.key' 'key: "certs/expired.key"'
	broker_kill
	cp certs/expired.crt certs/broker.crt
	cp certs/expired.key certs/broker.key
	mosquitto_with
	fails_with certificate-expired "broker's certificate has expired"
	broker_kill
	rm certs/broker.crt
	certify broker
	mosquitto_with 'max_qos 0'
	fails_with unsupported 'QoS 1'
}

test_a_password_file_works_as_people_save_it() {
	local login='cert: null, key: null, user: "one", password_file: "password"' form

	piped_begin
	# "pass word", as mosquitto_passwd stores it.
	python3 -c 'import base64, hashlib; e = lambda b: base64.b64encode(b).decode(); salt = b"twelve bytes"
print("one:$6$" + e(salt) + "$" + e(hashlib.sha512(b"pass word" + salt).digest()))' >passwords
	mosquitto_with 'require_certificate false' 'use_identity_as_username false' 'password_file passwords'
	for form in 'pass word' 'pass word\n' '\xef\xbb\xbfpass word\r\n\r\n' '\npass word\n'; do
		printf %b "$form" >password
		link_start "$login"
		soon grep -q '^connected' link.err
		link_stop
		rm link.err
	done
	printf '\xff\xfep\0a\0' >password
	fails_with credentials UTF-8 "$login"
	# It goes on trying, and reads the file each time.
	echo wrong >password
	link_start "$login"
	shows '.cause == "login"'
	echo 'pass word' >password
	shows .up
	lacks 'pass word' "$(cat link.err run/status.json)"
}

test_a_rule_that_refuses_all_drops_nothing() {
	piped_begin
	allow 'pattern write elsewhere/#'
	mosquitto_with
	listen
	link_start
	readings 1 100
	readings 101 200 meter/2
	shows '.up and .cause == "publish-refused" and .waiting == 200'
	has 'one/meter/1 (Not authorized)' "$(status .detail)"
	allow 'pattern write vyoma/%u/#'
	heard 200
	is 1-200 "$(runs)"
	shows '.cause == "" and .dropped == {} and .counts.sent == 200'
}

test_lines_that_are_refused_for_good_hold_up_no_others() {
	piped_begin
	allow 'pattern write vyoma/%u/meter/#'
	mosquitto_with 'max_packet_size 400'
	listen
	link_start
	readings 1 5000 secret
	readings 1 3
	readings 1 1 secret
	readings 4 50
	# Around the broker's limit, which would make it hang up.
	printf 'VYOMA_TOPIC:meter/1:%0*d\n' 317 51 318 52 319 0 320 0 321 0 60000 0 1 53 >&"$feed"
	heard 53
	shows '.waiting == 0 and .counts.connections == 1 and .counts.sent == 53'
	is '{"refused":5005}' "$(status .dropped)"
	is "$(seq 53)" "$(awk '{ print $2 + 0 }' heard)"
}

test_a_broker_may_hang_up_on_a_line_or_ask_for_patience() {
	piped_begin
	odd_broker
	link_start 'tls: false'
	readings 1 3 quota
	heard 3
	readings 0 0 hang-up
	readings 4 9
	heard 9
	shows '.waiting == 0 and .dropped == {refused: 1}'
	is 1-9 "$(runs)"
}

test_a_half_open_connection_is_noticed() {
	piped_begin
	odd_broker
	link_start 'tls: false, import: ["office/secret/#"]'
	shows '.up and .cause == "subscribe-refused"'
	soon grep -q ping broker.log
	readings 1 1 silence
	readings 2 5
	heard 5
	is 1-5 "$(runs)"
	has 'not connected: the broker has stopped answering' "$(<link.err)"
}

test_a_refused_subscription_is_asked_for_again() {
	piped_begin
	odd_broker
	link_start 'tls: false, import: ["office/later/#"]'
	soon grep -q 'refuses a subscription to vyoma/office/later/#' link.err
	shows '.up and .cause == "" and .counts.connections == 1'
}

test_a_broker_may_send_one_message_for_two_subscriptions() {
	piped_begin
	odd_broker
	link_start 'tls: false, import: ["office/+/new", "office/orders/#"]'
	readings 1 1 merge
	shows '.counts.received == 2 and .counts.connections == 1'
	is $'@/office/orders/new: merged\n@/office/orders/new: merged' "$(<link.out)"
}

test_a_control_character_in_a_property_or_a_topic_ends_no_connection() {
	piped_begin
	odd_broker
	link_start 'tls: false, import: ["office/#"]'
	readings 1 1 odd-text
	shows '.counts.received == 2 and .counts.connections == 1 and .dropped == {"bad-topic": 1}'
	is $'@/office/orders/new: odd property\n@/office/orders/new: sound' "$(<link.out)"
}

test_a_broker_that_takes_no_acknowledgements_is_hung_up_on() {
	piped_begin
	odd_broker
	link_start 'tls: false, import: ["office/#"]'
	readings 1 1 flood
	soon grep -q 'not connected: .* Receive Maximum' link.err
}

test_a_packet_that_is_long_for_its_properties_is_dropped_and_acknowledged() {
	local property=(-D publish user-property name "$(printf %060000d 0)")
	local four=("${property[@]}" "${property[@]}" "${property[@]}" "${property[@]}")

	piped_begin
	mosquitto_with
	link_start 'import: ["office/#"]'
	shows .up
	office_says orders -V 5 "${four[@]}" -m "$(printf %060000d 0)"
	office_says orders -V 5 "${four[@]}" "${property[@]}" -m long
	office_says orders -V 5 "${four[@]}" -m fits
	shows '.counts.received == 1 and .counts.connections == 1 and .dropped == {"too-long": 2}'
	link_stop
	link_start 'import: ["office/#"]'
	office_says orders -m next
	shows '.counts.received == 1 and .dropped == {}'
	is 'fits next' "$(cut -d ' ' -f 2 link.out | xargs)"
}

peak_memory() {
	awk '$1 == "VmHWM:" { print $2 }' "/proc/$link/status"
}

test_what_comes_down_is_a_legal_line_or_is_counted() {
	local before payload

	piped_begin
	mosquitto_with
	link_start 'import: ["office/#"]'
	shows .up
	before=$(peak_memory)
	for payload in 'a\n@supervisor: kill x' 'a\n\n' 'a\rb' 'a\0b' 'VYOMA_SYSTEM:x' ' \xef\xbb\xbfVYOMA_TOPIC:a:b' \
		'one\n' 'two\r\n' '@three: 3'; do
		printf %b "$payload" | office_says orders -s
	done
	head -c 10000000 /dev/zero | tr '\0' x | office_says orders -s
	head -c 65537 /dev/zero | tr '\0' x | office_says orders -s
	for topic in 'a b' a//b 'a:b' é "$(printf %0130d 0)" '$to/two' 'a/$b'; do
		office_says "$topic" -m unspeakable
	done
	office_says New_Orders -n
	head -c 65536 /dev/zero | tr '\0' x | office_says long -s
	shows '.counts.received == 5'
	is "$(printf '@/office/%s\n' 'orders: one' 'orders: two' 'orders: @three: 3' 'new-orders: ')" "$(head -n 4 link.out)"
	is $((65536 + 16)) "$(tail -n 1 link.out | wc -c)"
	is '{"newline":2,"stray-cr":1,"nul":1,"forged":2,"too-long":2,"bad-topic":5}' "$(status .dropped)"
	is 1 "$(status .counts.connections)"
	[ -n "${SANITIZE:-}" ] || (($(peak_memory) - before < 2000))
}

test_a_session_keeps_messages_and_loses_what_is_no_longer_imported() {
	local both='import: ["office/orders/+", "office/+/new", "office/orders/old", "office/rate"]'

	piped_begin
	mosquitto_with
	office_says rate -r -m 1
	link_start "$both"
	soon grep -q rate link.out
	broker_stop
	mosquitto_with
	shows '.counts.connections == 2'
	office_says orders/new -m 2 --repeat 2
	shows '.counts.received == 3'
	link_stop
	office_says orders/old -m 3
	link_start "$both"
	shows '.counts.received == 2'
	link_stop
	is 'rate: 1 orders/new: 2 orders/new: 2 orders/old: 3 rate: 1' "$(sed 's|@/office/||' link.out | xargs)"

	link_start 'import: ["office/+/new"]'
	soon says 2 grep -Ec ': one vyoma/office/(rate|orders/\+)$' broker.log
	office_says orders/old -m 4
	office_says orders/new -m 5
	shows '.counts.received == 1 and .dropped == {}'
}

# libmosquitto acknowledges a message before it hands it over.
test_a_message_is_acknowledged_only_once_stdout_has_it() {
	local reader

	piped_begin
	mosquitto_with
	listen
	mkfifo link.out
	exec {reader}<>link.out
	dd if=/dev/zero of=link.out oflag=nonblock status=none 2>/dev/null || true
	link_start 'import: ["office/#"]'
	shows .up
	seq 30 | office_says orders -l
	shows '.counts.received > 0'
	# Meanwhile, readings still go up.
	readings 1 100
	heard 100
	link_kill
	exec {reader}<&-
	rm link.out
	link_start 'import: ["office/#"]'
	soon grep -q ': 30' link.out
	is "$(seq 30)" "$(cut -d ' ' -f 2 link.out)"
	link_stop
	link_start 'import: ["office/#"]'
	office_says orders -m 31
	soon grep -q ': 31' link.out
	is 31 "$(wc -l <link.out)"
}

# The office plays a box that has had 99 lines, as if this spool were an old copy.
test_no_line_passes_for_a_repeat_however_many_wait_for_the_first_ack() {
	local series

	piped_begin
	mosquitto_with
	listen
	link_start
	shows .up
	seq -f '@source: L 0 sink@office %.0f' 200 >&"$feed"
	soon grep -q ' 1 lines sink ' heard
	series=$(awk '$3 == "lines" { print $5; exit }' heard)
	printf '1 ack 1 1 sink %s 100 100 0\n' "$series" | office_says '$to/one' -s
	soon grep -q 'may be an old copy' link.err
	soon grep -qx ' 200' heard
	is "$(seq 200)" "$(awk -v old="$series" '$3 == "lines" { fresh = $5 != old }
		fresh && /^ [0-9]/ { print $1 }' heard)"
	shows '.waiting == 200'
}

# Here stdout is a file, which takes no line, as if no app were running.
test_the_lines_for_one_absent_app_leave_room_for_those_of_another() {
	local box

	piped_begin
	allow 'pattern write vyoma/#'
	mosquitto_with
	listen
	link_start 'expose: ["gone", "other"]'
	shows .up
	printf '1 lines gone 1 1 1 1\nL a gone\n %049000d\n %049000d\n' 0 0 >message
	for box in {1..180}; do
		client office mosquitto_pub -q 1 -t "vyoma/box-$box/\$to/one" -f message
	done
	sed 's/gone/other/' message | office_says '$to/one' -s
	soon grep -q ' ack .* other ' heard
	grep -E ' ack [0-9]+ [0-9]+ other 1 1 3 0$' heard
}
