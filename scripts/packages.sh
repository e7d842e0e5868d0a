# shellcheck shell=bash disable=SC2034
# The Debian packages that ./dev uses, and their installation.

library_packages=(gcc libc6-dev meson ninja-build pkgconf libsimde-dev libxxhash-dev libmimalloc-dev)
test_packages=("${library_packages[@]}" g++ libcriterion-dev spin graphviz locales)
graphics_packages=(libsdl2-dev libepoxy-dev libcglm-dev libpng-dev libedit-dev libegl1 libgl1-mesa-dri)
online_packages=(libenet-dev)
window_test_packages=(xvfb xauth xdotool)
browser_packages=(chromium chromium-driver python3-selenium fonts-dejavu-core)
python_packages=(python3-{dev,venv,pip,mesonpy,cffi,numpy,pandas,numba,matplotlib})
clang_packages=(clang libclang-rt-dev)
cross_packages=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
musl_packages=(musl-tools)
# Without its preloader, wine now and then finds its addresses taken and fails to start.
windows_packages=(g++-mingw-w64-x86-64-win32 wine wine64 wine64-preloader)
wasm_packages=(emscripten)

# The add-ons, as in src/addons/meson.build: the packages that build each, those that only its tests
# need, and the words of `./dev run`, a sample's name or an option, that call for it.
declare -A addon_packages addon_test_packages addon_words
addon_packages[scene]="libjansson-dev"
addon_words[scene]="--scene --write-scene"
addon_packages[inspect]="libmicrohttpd-dev libjansson-dev"
addon_words[inspect]="--inspect"
addon_packages[net]="libxxhash-dev"
addon_packages[mpi]="libmpich-dev mpich"
addon_words[mpi]="cluster"

addon_options=()
every_addon_package=()
for addon in $(printf '%s\n' "${!addon_packages[@]}" | sort); do
    addon_options+=("-D$addon=enabled")
    read -ra listed <<<"${addon_packages[$addon]} ${addon_test_packages[$addon]:-}"
    every_addon_package+=("${listed[@]}")
done
test_packages+=("${every_addon_package[@]}" "${online_packages[@]}")

# need_addons_for WORD...: installs the packages of the add-ons that a sample's command line uses.
need_addons_for() {
    local addon word listed
    for addon in "${!addon_words[@]}"; do
        for word in "$@"; do
            [[ " ${addon_words[$addon]} " == *" ${word%%=*} "* ]] || continue
            read -ra listed <<<"${addon_packages[$addon]}"
            need "${listed[@]}"
        done
    done
}

# need_online_for WORD...: installs what a sample's server or client needs, if it is to run as one.
need_online_for() {
    local word
    for word in "$@"; do
        case ${word%%=*} in --serve | --connect) need "${online_packages[@]}" ;; esac
    done
}

has_apt() {
    command -v dpkg-query >/dev/null && command -v apt-get >/dev/null
}

# Prints those of the named packages that are not installed.
missing_packages() {
    local package installed
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) || true
    for package in "$@"; do
        grep -qxF "installed $package" <<<"$installed" || echo "$package"
    done
}

install_packages() {
    local as_root=()
    if ((EUID != 0)); then
        command -v sudo >/dev/null || return 1
        as_root=(sudo)
    fi
    say "installing the missing Debian packages: $*"
    # One unreachable source fails the update, though the others may have all that is wanted.
    "${as_root[@]}" apt-get -qq update </dev/null >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "$@" </dev/null >&2
}

# provide NOTE PACKAGE...: installs what is missing. Without apt it only lists the packages.
provide() {
    local note=$1 missing
    shift
    if ! has_apt; then
        say "$note, by their Debian names: $*"
        return 0
    fi
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} == 0)) || install_packages "${missing[@]}" || {
        say "could not install them all; as root, run: apt-get install ${missing[*]}"
        return 1
    }
}

need() {
    provide "this needs" "$@" || exit 1
}

want() {
    provide "this can also use" "$@" || say "going on without these optional packages"
}
