# shellcheck shell=bash disable=SC2154
# The Python package: ./dev python, and the stages that check it. All use Debian's own Python.

# make_environment FOLDER: a fresh one that sees Debian's packages.
make_environment() {
    rm -rf "$1"
    /usr/bin/python3 -m venv --system-site-packages --without-pip "$1"
}

# pip_in ENVIRONMENT COMMAND [ARGUMENT...]: never reaches the network.
pip_in() {
    quietly "$1/bin/python" -m pip "$2" --no-build-isolation --no-index "${@:3}"
}

command_python() {
    local folder=$root/build-python listed
    read -ra listed <<<"${addon_packages[inspect]}"
    need "${library_packages[@]}" "${python_packages[@]}" "${listed[@]}"
    if [[ ! -f $folder/installed ||
        $(find "$root"/{include,jobs,src} -newer "$folder/installed" -print -quit) ]]; then
        say "installing the package in $folder/environment"
        make_environment "$folder/environment"
        pip_in "$folder/environment" install --config-settings "builddir=$folder/build" "$root"
        touch "$folder/installed"
    fi
    exec "$folder/environment/bin/python" "$@"
}

# Format, lint and types. Tests need no annotations.
stage_python() {
    need black flake8 mypy python3-numpy python3-pytest
    local sources tests python=(/usr/bin/python3 -B -m)
    mapfile -t sources < <(project_files \( -name '*.py' -o -name '*.pyi' \) ! -name 'test_*')
    mapfile -t tests < <(project_files -name 'test_*.py')
    "${python[@]}" black --quiet --diff --check "${sources[@]}" "${tests[@]}"
    "${python[@]}" flake8 --max-line-length 100 --extend-ignore E203 "${sources[@]}" "${tests[@]}"
    "${python[@]}" mypy "${sources[@]}"
}

# Installs the package in three ways, and tests each from outside the checkout.
stage_wheel() {
    need "${test_packages[@]}" "${python_packages[@]}" python3-pytest git
    local folder=$root/build-wheel way
    local settings=(--config-settings "builddir=$folder/build" --config-settings setup-args=-Dwerror=true)
    rm -rf "$folder/wheels" && mkdir -p "$folder"
    cd "$(mktemp -d)" || return
    trap 'rm -rf "$PWD"' EXIT
    for way in checkout wheel git; do make_environment "$folder/$way"; done
    pip_in "$folder/checkout" install "${settings[@]}" "$root"
    pip_in "$folder/wheel" wheel "${settings[@]}" --no-deps --wheel-dir "$folder/wheels" "$root"
    pip_in "$folder/wheel" install "$folder"/wheels/weft-*.whl
    pip_in "$folder/git" install "git+file://$root"

    "$folder/wheel/bin/python" -B -m pytest -q "$root/tests/addons/python"
    for way in checkout git; do
        "$folder/$way/bin/python" -B -m pytest -q "$root/tests/addons/python" -k 'c_program'
    done
    "$folder/wheel/bin/python" -B "$root/bench/python.py" --rounds 1 --side 20 >/dev/null
}
