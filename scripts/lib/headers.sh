# The sources of a header release. Each takes the release and an empty folder, and leaves CL/ in it.
# shellcheck shell=bash

PIN=vendor/OpenCL-Headers
UPSTREAM=https://github.com/KhronosGroup/OpenCL-Headers

# Copies from a folder that holds CL/, or is it. A byte-order mark and CRLF are not part of a header.
copy_headers() {
    local from=$1 to=$2 file
    [[ -d $from/CL ]] && from=$from/CL
    [[ -f $from/cl.h ]] || return 1
    mkdir -p "$to/CL"
    for file in "$from"/*.h; do
        LC_ALL=C sed $'1s/^\xEF\xBB\xBF//; s/\r$//' "$file" >"$to/CL/${file##*/}"
    done
}

from_conda_forge() {
    has micromamba &&
        micromamba create -y -q -p "$2/conda" -c conda-forge --no-deps "opencl-headers=${1#v}" >/dev/null 2>&1 &&
        copy_headers "$2/conda/include" "$2"
}

from_git() {
    has git &&
        GIT_TERMINAL_PROMPT=0 git -c advice.detachedHead=false clone -q --depth 1 --branch "$1" \
            "$UPSTREAM" "$2/git" 2>/dev/null &&
        copy_headers "$2/git" "$2"
}

# Takes the release, an empty folder, and the user's folder if there is one.
obtain_headers() {
    if [[ -n ${3:-} ]]; then
        copy_headers "$3" "$2" || fail "$3 holds no OpenCL headers: it has neither CL/cl.h nor cl.h"
    else
        from_conda_forge "$1" "$2" || from_git "$1" "$2"
    fi
}

checksums() {
    local tool=(sha256sum)
    has sha256sum || tool=(shasum -a 256)
    (cd "$1" && export LC_ALL=C && "${tool[@]}" CL/*.h 2>/dev/null)
}

how_to_supply() {
    say "The Khronos headers $1 cannot be fetched from conda-forge or GitHub. Get that release of"
    say "$UPSTREAM, and name its folder in OPENCL_HEADERS."
}
