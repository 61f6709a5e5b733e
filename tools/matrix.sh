#!/usr/bin/env bash
# matrix.sh [ROW...]: builds and tests in the ways that CI has no time for, each in build/matrix/ROW.
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source=tools/packages.sh
source "$root/tools/packages.sh"
# shellcheck source=tools/build.sh
source "$root/tools/build.sh"
# shellcheck source=tools/results.sh
source "$root/tools/results.sh"
root=$(plain_root "$root")

# Between them, the first four have every pair of choices of compiler, LLVM and nvcc.
rows=(distcheck gcc-alone clang-llvm clang-nvcc aarch64 install deb)

# skip REASON
skip() {
    echo "$*"
    exit 77
}

# suite CONFIGURE_OPTION...
suite() {
    need_compilers "$tree" "$@" -- "${test_packages[@]}"
    configure_tree "$tree" --enable-werror "$@"
    run_tests "$tree"
}

row_distcheck() {
    need_compilers "$tree" -- "${test_packages[@]}"
    configure_tree "$tree"
    [[ $(find_nvcc) ]] || echo "Skipped GPU code: there is no nvcc"
    make_in "$tree" distcheck DISTCHECK_CONFIGURE_FLAGS='--enable-werror CC=gcc --with-llvm'
}

row_gcc-alone() {
    suite CC=gcc --without-llvm --without-nvcc
}

row_clang-llvm() {
    suite CC=clang-19 --with-llvm --without-nvcc
}

row_clang-nvcc() {
    [[ $(find_nvcc) ]] || skip "there is no nvcc"
    need clang-19
    suite CC=clang-19 --without-llvm --with-nvcc
}

row_aarch64() {
    [[ $(uname -m) == x86_64 ]] || skip "the other rows test this processor"
    need_compilers "$root/build" -- "${test_packages[@]}"
    configure_tree "$root/build"
    make_in "$root/build" stage.stamp
    # shellcheck source=tools/cross.sh
    source "$root/tools/cross.sh"
    cross_test "$tree" "$root/build/stage"
}

# install_from FOLDER: as the README says to, with a space in every path.
install_from() (
    local prefix="$1 installed"
    cd "$1"
    ./configure --prefix="$prefix"
    make_in . install
    make_in . installcheck
    make_in . uninstall
    [[ -z $(find "$prefix" ! -type d) ]] || die "uninstalling left files in $prefix"
)

row_install() {
    [[ -e $root/.git ]] || skip "this is not a git checkout"
    need_compilers "$tree" -- git
    rm -rf "$tree"
    mkdir -p "$tree/a tarball"
    git clone "file://$root" "$tree/a clone"
    (cd "$tree/a clone" && autoreconf -i)
    install_from "$tree/a clone"

    make_in "$tree/a clone" dist
    tar -xf "$tree/a clone"/libgpushim-*.tar.gz -C "$tree/a tarball" --strip-components=1
    install_from "$tree/a tarball"
}

# The machine stays as it is: the packages are unpacked, and lie over /usr for this process alone.
row_deb() {
    local package libdir overlay=(unshare --mount --map-root-user)
    has_command dpkg || skip "this is not Debian"
    bash "$root/tools/deb.sh"
    rm -rf "$tree"
    for package in "$root"/build/deb/*.deb; do
        dpkg-deb --extract "$package" "$tree"
    done
    ! grep -rlF "$(readlink -f "$root")/build" "$tree" || die "those files name the build's folder"

    # shellcheck disable=SC2016 # for the inner shell
    overlay+=(sh -c 'mount -t overlay -o "lowerdir=$0/usr:/usr" overlay /usr && exec "$@"' "$tree")
    "${overlay[@]}" true || skip "the packages were built, but cannot be laid over /usr to try them"

    libdir=/usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
    NVCC=$(find_nvcc)
    export NVCC SRCDIR=$root STAGE=/usr CC=gcc CLANG=clang-19
    PATH=$libdir/libgpushim/cuda/bin:$PATH # gpushim-cc must look past this nvcc, which is itself
    "${overlay[@]}" bash "$root/tests/package/installed.sh" /usr/bin "$libdir"
}

# Each row has a shell of its own, since `set -e` means nothing in a function whose status is tested.
if [[ ${1:-} == --row ]]; then
    tree=$root/build/matrix/$2
    "row_$2"
    exit
fi

for row; do
    [[ " ${rows[*]} " == *" $row "* ]] || die "there is no row '$row'; there are: ${rows[*]}"
done
(($# > 0)) || set -- "${rows[@]}"

mkdir -p "$root/build/matrix"
failed=()
for row; do
    log=$root/build/matrix/$row.log status=0
    printf '%-11s ' "$row"
    bash "${BASH_SOURCE[0]}" --row "$row" >"$log" 2>&1 || status=$?
    case $status in
    0) echo passed ;;
    77) echo "skipped: $(tail -n 1 "$log")" ;;
    *)
        echo "FAILED: see $log"
        failed+=("$row")
        ;;
    esac
done
((${#failed[@]} == 0)) || die "these rows failed: ${failed[*]}"
