# Sourced by the other scripts: moves to the checkout's root, and installs what is missing.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# What generating and reporting need.
BASE_PACKAGES=(build-essential libclang-dev ocl-icd-opencl-dev opencl-c-headers pocl-opencl-icd)
# Debian's other three drivers, and the tools that the tests compare against and run under.
# shellcheck disable=SC2034
TEST_PACKAGES=("${BASE_PACKAGES[@]}" clinfo git mesa-opencl-icd oclgrind python3 valgrind)
# The tests and the tools in one build. Cargo compiles again for any other choice of packages or features.
# shellcheck disable=SC2034
TEST_BUILD=(--workspace --exclude cl-bench --features "$(echo cl-runtime/{beta,bytemuck,cache,extensions,half,serde})")
CONDA_DRIVERS=${CL_DRIVERS:-$PWD/target/drivers}

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "error: $*"
    exit 1
}

has() { command -v "$1" >/dev/null; }

install_packages() {
    if ! has apt-get; then
        say "note: this is not Debian or Ubuntu. Unless you have them, install your system's forms of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        has sudo || fail "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Debian's and Ubuntu's own Rust packages are too old, so a missing toolchain comes from rustup.
install_rust() {
    PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    if ! has cargo; then
        has apt-get || fail "install Rust, as https://rustup.rs describes"
        install_packages ca-certificates curl
        say "Installing Rust with rustup"
        curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path >/dev/null ||
            fail "install Rust, as https://rustup.rs describes"
    fi
    local component
    for component in "$@"; do
        cargo "${component#rust}" --version &>/dev/null || rustup component add "$component"
    done
}

# Builds the programs and the examples into the folder $built.
build_tools() {
    cargo build -q "${TEST_BUILD[@]}" --bins --examples
    # shellcheck disable=SC2034
    built=$(realpath "${CARGO_TARGET_DIR:-target}")/debug
}

# Most of a check's time goes into compiling, and little is compiled twice.
use_lean_builds() { export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false; }

# For builds with a user's choice of features. They share many dependencies, though few with the tests.
use_users_target() { export CARGO_TARGET_DIR=$PWD/target/users; }

# Cargo's own way, RUSTFLAGS='-D warnings', would compile every dependency again.
without_warnings() {
    local printed
    if ! printed=$("$@" 2>&1) || [[ -n $printed ]]; then
        say "$printed"
        return 1
    fi
}

# Oclgrind installs no .icd file.
oclgrind_driver() { dpkg -L oclgrind | grep 'liboclgrind-rt-icd.so$'; }

# Lists a value of OCL_ICD_VENDORS for each driver in $drivers: Debian's four, and those that scripts/drivers has installed.
find_drivers() {
    local vendors=/etc/OpenCL/vendors oclgrind folder
    oclgrind=$(oclgrind_driver)
    drivers=("$vendors/pocl.icd" "$oclgrind" "$vendors/rusticl.icd" "$vendors/mesa.icd")
    for folder in "$CONDA_DRIVERS"/*"$vendors"; do
        [[ ! -d $folder ]] || drivers+=("$folder")
    done
    unset OCL_ICD_FILENAMES
    export RUSTICL_ENABLE=llvmpipe LP_CL=1
}

# Drivers hide or crash one another.
use_pocl_alone() {
    [[ ! -f /etc/OpenCL/vendors/pocl.icd ]] || export OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd
    unset CL_RUNTIME_LIBRARY CL_RUNTIME_DEVICE OCL_ICD_FILENAMES
}

# Makes the folder $scratch, which goes when the script ends.
make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}
