#!/usr/bin/env bash
# Builds the example outside the checkout, against the installed jar, and runs it against a real server.
set -euo pipefail
writ=$(realpath "$WRIT_BIN")
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
server=
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"

cp -R "$here/example/pom.xml" "$here/example/src" .
mvn -B -q

mkdir mandates
cp "$here/../../internal/policy/starter/files/support.yaml" "$here/../testdata/refunds.yaml" mandates
caller=$("$writ" principal add tool --data data --role caller --mandate support --mandate refunds)
approver=$("$writ" principal add on-call --data data --role approver --mandate support)
auditor=$("$writ" principal add review --data data --role auditor)

# serve LOG starts a server, and sets server and WRIT_ADDR.
serve() {
  : >"$1"
  WRIT_HTTP_ADDR=127.0.0.1:0 "$writ" serve --data data --mandates mandates --grpc-addr 127.0.0.1:0 >/dev/null 2>"$1" &
  server=$!
  for _ in $(seq 300); do
    WRIT_ADDR=$(sed -n '/"msg":"listening"/s/.*"grpc":"\([^"]*\)".*/\1/p' "$1")
    [ -z "$WRIT_ADDR" ] || break
    sleep 0.1
  done
  [ -n "$WRIT_ADDR" ] || { echo "The server did not start:"; cat "$1"; exit 1; }
  export WRIT_ADDR
}
serve replica.log
replica=$WRIT_ADDR
serve server.log

# run KEY USER ANSWER runs the example, answers its request if it makes one, and leaves what it said in out.
run() {
  { WRIT_KEY=$1 java -cp 'target/classes:target/dependency/*' example.DeleteUser "$2" 2>&1 && echo "exit 0" || echo "exit $?"; } |
    while read -r line; do
      echo "$line"
      [[ $line != "Waiting for:"* ]] || WRIT_KEY=$approver "$writ" "$3" "${line##* }" --yes >/dev/null ||
        kill "$server" # Or the example would wait for minutes.
    done >out
}

# expect NAME TEXT... wants every text in out.
expect() {
  for text in "${@:2}"; do
    grep -qF -- "$text" out || { echo "FAIL $1: no \"$text\" in:"; cat out; exit 1; }
  done
  echo "ok   $1"
}
untouched=("Users left: 2" "exit 1")

refund() { WRIT_KEY=$caller java -cp 'target/classes:target/dependency/*' example.Refund "$@" 2>&1; }
refund unknown/1 >out
expect "an unpaid refund is given back" "Not paid"
{ WRIT_ADDR=$replica refund orders/{1..10} & refund orders/{11..20}; wait $!; } | cat >refunds
echo "$(grep -c ^Refunded refunds) paid, $(grep -c over_budget refunds) over" | cat - refunds >out
expect "twenty refunds over two replicas permit four" "4 paid, 16 over" "daily at 200 of 200"

run "$caller" users/42 approve
expect "an approval deletes" "Found Test Customer" "Deleted users/42, approved by on-call" "Users left: 1" "exit 0"
WRIT_KEY=$auditor "$writ" audit export >out
expect "the deletion is reported" '"event":"succeeded"'

run "$caller" users/42 reject
expect "a rejection stops it" "FAILED_PRECONDITION: REJECTED" "${untouched[@]}"

run "$caller" staff/1 approve
head -1 out | grep -q '^Stopped' || { echo "FAIL: a denied look-up went ahead:"; cat out; exit 1; }
expect "a denial stops it" OUTCOME_DENY "${untouched[@]}"

run "$caller" "users/$(printf '%070000d' 0)" approve
expect "an error stops it" OUTCOME_ERROR "${untouched[@]}"

echo "$caller" >caller.key
WRIT_KEY_FILE=caller.key run "" staff/1 approve
expect "a key file is read" OUTCOME_DENY "${untouched[@]}"

USER_NAME=someone USER_TOKEN=not-a-token run "$caller" users/42 approve
expect "a bad user's token stops it" UNAUTHENTICATED "${untouched[@]}"

run not-a-key users/42 approve
expect "a wrong key stops it" UNAUTHENTICATED "${untouched[@]}"

kill "$server"
wait "$server"
server=
run "$caller" users/42 approve
expect "a dead server stops it" UNAVAILABLE "${untouched[@]}"
