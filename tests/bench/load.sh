#!/bin/sh
# load.sh nginx|postgres|fio SECONDS: runs an application under load, with its server as a child of
# this script, so that `plockan record -- load.sh ...` records all of it and nothing else.
set -eu
seconds=$2
work=$(mktemp -d "${TMPDIR:-/var/tmp}/plockan-load.XXXXXX")
server=

finish() {
	if [ "$server" ]; then
		kill "$server"
		wait "$server" || true
	fi
	rm -rf "$work"
}

# Four workers serve one small file on loopback, with a new connection for each request.
run_nginx() {
	address=127.0.0.1:$((30000 + $$ % 2000))
	dd if=/dev/zero of=index.html bs=8k count=1 status=none
	printf '%s\n' 'daemon off;' 'worker_processes 4;' "pid $work/nginx.pid;" \
		"error_log $work/errors;" 'events {}' \
		"http { sendfile on; access_log $work/requests; server { listen $address; root $work; } }" \
		>nginx.conf
	nginx -c "$work/nginx.conf" &
	server=$!
	while [ ! -s nginx.pid ]; do kill -0 $server && sleep 0.1 || exit; done
	wrk --threads 4 --connections 64 --duration "$seconds" --header 'Connection: close' "http://$address/"
}

# pgbench with 32 clients, over a Unix socket. postgres refuses to run as root.
run_postgres() {
	for programs in /usr/lib/postgresql/*/bin; do PATH=$programs:$PATH; done
	if [ "$(id -u)" = 0 ]; then
		chown postgres .
		set -- setpriv --reuid postgres --regid postgres --init-groups
	fi
	export PGHOST="$work" PGDATABASE=postgres
	"$@" initdb --no-sync data
	"$@" postgres -D data -c listen_addresses= -c unix_socket_directories="$work" &
	server=$!
	while ! pg_isready --quiet; do kill -0 $server && sleep 0.1 || exit; done
	"$@" pgbench --initialize --scale 2
	"$@" pgbench --client 32 --jobs 4 --time "$seconds"
}

# Eight threads read, write and sync one file.
run_fio() {
	fio --name load --filename file --size 64M --readwrite randrw --blocksize 4k --fsync 64 \
		--thread --numjobs 8 --time_based --runtime "$seconds"
}

trap finish EXIT
chmod go+rx "$work"
cd "$work"
"run_$1"
