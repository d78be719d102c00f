# shmrun-report beside a stand-in API server, and the files that a kubelet would have written.

# shellcheck source=tests/lib/bundles.bash
source "${BASH_SOURCE[0]%/*}/bundles.bash"

ACCOUNT=/var/run/secrets/kubernetes.io/serviceaccount
API=$TMPDIR/api

# make_certificate KEY CERTIFICATE
make_certificate() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api \
		-addext subjectAltName=IP:127.0.0.1,DNS:api.test -keyout "$1" -out "$2" 2>/dev/null
}

# Leaves its pid in API_PID.
start_api() {
	export NODE_NAME=node KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=6443
	rm -rf "$API" /var/log/{pods,containers,shmrun}
	mkdir -p "$API" $ACCOUNT /var/log/{pods,containers,shmrun}
	make_certificate "$API/server.key" "$API/server.crt"
	cp "$API/server.crt" $ACCOUNT/ca.crt
	echo first | tee "$API/token" >$ACCOUNT/token
	python3 -B "$TESTS/lib/api_server.py" "$API" 2>/dev/null 3>&- 4>&- &
	# shellcheck disable=SC2034 # the caller ends it
	API_PID=$!
	disown
	wait_for 30 test -e "$API/events.json"
}

# id_of POD RUN
id_of() {
	sha256sum <<<"$1 $2" | cut -d' ' -f1
}

# kubelet_log POD RUN LINE [NAMESPACE]: adds to the log of that run of the pod's container.
kubelet_log() {
	local log=/var/log/pods/${4-team}_$1_uid-${1:0:20}/main/$2.log link
	link=$1_${4-team}_main-$(id_of "$1" "$2")
	mkdir -p "${log%/*}"
	echo "2026-01-01T00:00:00Z stderr F $3" >>"$log"
	ln -sf "$log" "/var/log/containers/${link:0:251}.log"
}
