# shellcheck shell=bash
# Shared by scripts/test and .ci/run, which source it from the root of the repository.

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
}

# without_aws COMMAND...: for a program that loads an AWS SDK and has no call to make. Nothing can listen on port 0.
without_aws() (
    use_dummy_aws http://127.0.0.1:0
    "$@"
)
