#!/usr/bin/env bats
# Installing, uninstalling and packaging the build under test.

load common

setup() {
    common_setup
    [[ -f $GFILTERS_BUILD/Makefile ]] || skip "needs a build by make"
    # Otherwise make would relink the commands while other tests run them.
    build_make -q gscan greduce-by-key gsort grank gfilters-warm 2>/dev/null ||
        skip "needs an up-to-date build by make"
}

# Overrides the names and places that configure was given.
build_make() {
    make -s -C "$GFILTERS_BUILD" program_transform_name=s,x,x, bindir=/opt/g/bin libdir=/opt/g/lib "$@"
}

# pipeline PREFIX: runs all the commands, each named PREFIX and its own name.
pipeline() {
    printf 'k,v\na,1\nb,5\na,2\n' | "$1gscan" -G k -a sum:v=s | "$1greduce-by-key" -G k -a max:s=m |
        "$1grank" -k m:r | "$1gfilters-warm" "$1gsort" -k rank
}

RANKED='k,m,rank\nb,5,1\na,3,2\n'

@test "installed commands run, and uninstall leaves no file" {
    build_make install DESTDIR="$PWD/root"
    prints "$RANKED" pipeline "$PWD/root/opt/g/bin/"
    build_make uninstall DESTDIR="$PWD/root"
    assert_equal "$(find root -type f)" ""
}

@test "a program prefix renames the commands but not the back end" {
    build_make install DESTDIR="$PWD/root" program_transform_name='s/^/my-/'
    prints "$RANKED" pipeline "$PWD/root/opt/g/bin/my-"
    [[ ! -e $GFILTERS_BUILD/gfilters-cuda.so || -f root/opt/g/lib/gfilters/gfilters-cuda.so ]]
}

# Packing is slow, so the tests share one.
fetch_package() {
    command -v dpkg-shlibdeps >/dev/null || skip "needs dpkg-dev"
    local package=$BATS_FILE_TMPDIR/gfilters.deb
    [[ -f $package ]] || { build_make deb && mv "$GFILTERS_BUILD"/gfilters_*.deb "$package"; }
    cp "$package" .
}

@test "the Debian package runs, and asks for nothing of NVIDIA's" {
    fetch_package
    dpkg-deb --extract gfilters.deb root
    prints "$RANKED" pipeline "$PWD/root/usr/bin/"
    depends=$(dpkg-deb --field gfilters.deb Depends)
    assert_contains "$depends" libc6
    [[ $depends != *nvidia* && $depends != *cuda* ]]
}

@test "lintian finds no error in the Debian package" {
    command -v lintian >/dev/null || skip "needs lintian"
    fetch_package
    lintian --no-cfg --fail-on error gfilters.deb
}
