# shellcheck shell=bash
# Shared by the scripts and .ci/run, which source it from the root of the repository.

mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
tools=$target/tools

say() {
    echo "==> $*" >&2
}

fail() {
    echo "error: $*" >&2
    exit 1
}

# python_tools NAME PACKAGE...: installs the packages in the virtual environment $tools/NAME, once.
python_tools() {
    local venv=$tools/$1
    shift
    # A virtual environment breaks when it is moved or its Python changes.
    local wanted
    wanted="$venv $(python3 --version) $*" || fail "Python 3 is needed"
    if [[ -f $venv/installed && $(<"$venv/installed") == "$wanted" ]]; then
        return
    fi
    say "Installing $* in $venv"
    python3 -m venv --clear "$venv" || fail "Python's venv module is needed; on Debian it is python3-venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
    echo "$wanted" >"$venv/installed"
}

# use_dummy_aws ENDPOINT: nothing may find real credentials, or go looking for them.
use_dummy_aws() {
    unset "${!AWS_@}"
    export AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test
    export AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1 AWS_ENDPOINT_URL=$1
    export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
    export NO_PROXY=127.0.0.1,${NO_PROXY:-${no_proxy:-localhost}}
}

# without_aws COMMAND...: for a program that loads an AWS SDK and has no call to make. Nothing can listen on port 0.
without_aws() (
    use_dummy_aws http://127.0.0.1:0
    "$@"
)

as_root() {
    local command=(env DEBIAN_FRONTEND=noninteractive "$@")
    ((EUID == 0)) || command=(sudo "${command[@]}")
    "${command[@]}"
}

# node_packages FOLDER: installs what its package-lock.json names, once.
node_packages() {
    debian_package npm npm
    [[ $1/node_modules/.package-lock.json -nt $1/package-lock.json ]] && return
    say "Installing the npm packages of $1"
    npm --prefix "$1" ci --silent --no-audit --no-fund
}

# debian_package PROGRAM PACKAGE
debian_package() {
    find_postgres
    command -v "$1" >/dev/null && return
    command -v apt-get >/dev/null || fail "The tests need $1 on PATH: install $2"
    say "Installing Debian's $2, for $1"
    as_root apt-get -qq update
    as_root apt-get -qq install --yes "$2" >/dev/null
    find_postgres
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# Debian keeps the server's programs off PATH.
find_postgres() {
    local newest
    newest=$(find /usr/lib/postgresql -name initdb 2>/dev/null | sort -V | tail -n 1) || true
    PATH=$PATH${newest:+:$(dirname "$newest")}:/usr/sbin
}

# durable_postgres [SETTING...]: a scratch server that syncs, until the script ends, unless TRUESHELF_TEST_POSTGRES names one.
durable_postgres() {
    [[ ${TRUESHELF_TEST_POSTGRES:-} ]] && return
    debian_package initdb postgresql
    local port
    port=$(free_port)
    unset "${!PG@}"
    postgres=$(mktemp -d)
    trap 'scripts/scratch-postgres stop "$postgres"; rm -rf "$postgres"' EXIT
    scripts/scratch-postgres create "$postgres" "$port" "$@"
    export TRUESHELF_TEST_POSTGRES=postgres://postgres@127.0.0.1:$port/postgres
}
