#!/bin/sh
# Runs the Kubernetes commands of docs/deploying.md against a real API server of its own, on loopback.
# It then has that server's tokens authenticate a caller, as docs/identity.md describes.
# No container runs. It needs writ, etcd, kube-apiserver, kubectl, curl, openssl and python3 on the PATH.
set -eu
root=$(cd "$(dirname "$0")/../../.." && pwd)
work=$(mktemp -d)
servers=
trap 'for pid in $servers; do kill -9 "$pid"; done; wait; rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
cd "$work"
fail() { echo "FAIL: $*" >&2; exit 1; }
for name in $(env | sed -n 's/^\(WRIT_[A-Z_]*\)=.*/\1/p'); do unset "$name"; done
export KUBECONFIG="$work/kubeconfig" KUBECACHEDIR="$work/cache"

read -r etcd peer api http <<END
$(python3 -c 'import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in range(4)]))')
END
openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 \
	-keyout tls.key -out tls.crt 2>/dev/null
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
etcd --data-dir etcd --listen-peer-urls "http://127.0.0.1:$peer" \
	--listen-client-urls "http://127.0.0.1:$etcd" --advertise-client-urls "http://127.0.0.1:$etcd" >etcd.log 2>&1 &
servers=$!
kube-apiserver --etcd-servers "http://127.0.0.1:$etcd" --bind-address 127.0.0.1 --secure-port "$api" \
	--advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
	--tls-cert-file tls.crt --tls-private-key-file tls.key --token-auth-file tokens.csv --authorization-mode RBAC \
	--service-account-issuer "https://127.0.0.1:$api" --service-account-key-file tls.key \
	--service-account-signing-key-file tls.key >api.log 2>&1 &
servers="$! $servers"
{
	kubectl config set-cluster test --server "https://127.0.0.1:$api" --certificate-authority tls.crt
	kubectl config set-credentials test --token "$token"
	kubectl config set-context test --cluster test --user test --namespace writ
	kubectl config use-context test
} >/dev/null
tries=0
until kubectl get --raw /readyz >/dev/null 2>&1; do
	[ $((tries += 1)) -lt 90 ] || fail "the API server did not start: $(tail -n 5 etcd.log api.log)"
	sleep 1
done
kubectl version
kubectl create namespace writ
kubectl label namespace writ pod-security.kubernetes.io/warn=restricted

# commands prints a numbered block of commands from the page's section on Kubernetes.
commands() {
	awk -v want="$1" '/^## / { here = /Kubernetes/ } /^```$/ { on = 0 } on; here && /^```sh$/ { on = ++n == want }' \
		"$root/docs/deploying.md" | grep . || fail "docs/deploying.md has no block $1"
}
ln -s "$root/docs" docs
mkdir mandates
writ init --template support mandates/support.yaml >/dev/null
writ init --template sandbox mandates/sandbox.yaml >/dev/null
printf 'postgres://writ@db.example.com/writ' >store-url.txt
for name in 'ana+ops@example.com' 山田; do writ principal add "$name" --role auditor --data data >/dev/null; done
commands 1 >install.sh
sh -ex install.sh >/dev/null
kubectl apply --warnings-as-errors --validate=strict -f docs/deploy/kubernetes.yaml

# The API server does not check that what a pod names exists.
pod='.spec.template.spec'
kubectl get secret $(kubectl get deployment writ -o \
	jsonpath="{$pod.volumes[*].secret.secretName} {$pod.containers[*].env[*].valueFrom.secretKeyRef.name}")
kubectl get configmap "$(kubectl get deployment writ -o jsonpath="{$pod.volumes[*].configMap.name}")"

rm mandates/sandbox.yaml
writ principal remove support-tool --data data
commands 2 >update.sh
sh -ex update.sh

# unpack writes a Secret's keys as files, as a volume shows them.
unpack() {
	mkdir -p "$2"
	kubectl get secret "$1" -o json | python3 -c 'import base64, json, pathlib, sys
for key, value in json.load(sys.stdin)["data"].items():
    pathlib.Path(sys.argv[1], key).write_bytes(base64.b64decode(value))' "$2"
}
unpack writ-keys pod/keys
unpack writ-principals pod/principals
cmp data/keys/1.json pod/keys/1.json
[ "$(writ principal list --data pod)" = "$(writ principal list --data data)" ] || fail "the principals differ"
[ "$(kubectl get configmap writ-mandates -o 'jsonpath={.data.sandbox\.yaml}')" = "" ] || fail "a removed mandate stays"

for account in server tool stranger; do kubectl create serviceaccount "$account"; done
kubectl create token server >server.token
kubectl get --raw /openid/v1/jwks >cluster.jwks
writ principal add tool --role caller --mandate support --issuer cluster --subject system:serviceaccount:writ:tool --data data
# answers ACCOUNT AUDIENCE WORDS sends a Check with a fresh token, and looks for the words in the reply.
answers() {
	reply=$(curl -sS --retry 20 --retry-delay 1 --retry-connrefused "http://127.0.0.1:$http/v1/check" \
		-H "authorization: Bearer $(kubectl create token "$1" --audience "$2")" -H 'content-type: application/json' \
		-d '{"mandate_id": "support", "action": {"schema_version": "0.1-draft", "requested_by": {"agent": "a"},
			"operation": {"kind": "file", "verb": "read", "target": "/a"}, "justification": "A test."}}')
	echo "$reply" | grep -q "$3" || fail "$1 for $2, with $keys: $reply $(cat writ.log)"
}
others=$servers
for keys in 'ca_file: tls.crt, token_file: server.token' 'jwks_file: cluster.jwks'; do
	echo "issuers: [{name: cluster, url: 'https://127.0.0.1:$api', audience: writ, $keys}]" >issuers.yaml
	writ serve --data data --mandates mandates --issuers issuers.yaml --grpc-addr 0 --http-addr "$http" >writ.log 2>&1 &
	server=$!
	servers="$server $others"
	answers tool writ '"receipt"'
	answers tool other 'wrong audience'
	answers stranger writ 'unknown subject'
	kill "$server"
	wait "$server"
	servers=$others
done
echo PASS
