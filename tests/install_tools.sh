#!/bin/sh
# Installs the programs that the tests run, unless they are all there.
set -eu

if command -v apt-get >/dev/null; then
    packages="chromium g++ iverilog libasound2-plugins libportaudio2 libxext6 mosquitto
        mosquitto-clients pulseaudio pulseaudio-utils systemd verilator xvfb"
    # shellcheck disable=SC2086
    if apt-get install --simulate --no-upgrade $packages >/dev/null 2>&1 &&
        ! apt-get install --simulate --no-upgrade $packages | grep -q '^Inst'; then
        exit
    fi
    [ "$(id -u)" = 0 ] || root=sudo
    ${root:-} apt-get update -qq
    # shellcheck disable=SC2086
    ${root:-} env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-upgrade $packages >/dev/null
elif ! command -v iverilog >/dev/null; then
    if ! command -v brew >/dev/null; then
        echo "install Icarus Verilog, then run this again" >&2
        exit 1
    fi
    brew install icarus-verilog mosquitto verilator
fi
