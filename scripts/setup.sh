# shellcheck shell=bash
# Installs what ./dev needs: system packages through apt, and everything else under build/.

venv=$PWD/build/venv
deps=$PWD/build/deps
python=python3
export PATH=$deps/bin:$PATH CMAKE_PREFIX_PATH=$deps${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}

die() { echo "dev: $*" >&2; exit 1; }

has_apt() { command -v apt-get >/dev/null; }

# The interpreter that python3-venv belongs to.
if has_apt; then python=/usr/bin/python3; fi

is_jammy() { grep -qsx UBUNTU_CODENAME=jammy /etc/os-release; }

# need_packages NAME...: installs those of these Debian packages that are missing.
need_packages() {
  if ! has_apt; then
    echo "This system has no apt. If the next step fails, install its equivalents of: $*"
    return
  fi
  local name missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for name; do
    # shellcheck disable=SC2016
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0

  echo "Installing system packages: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "sudo is missing; as root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  "${apt[@]}" update
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# need_libraries [PACKAGE...]: the compiler, CMake, Tenon's dependencies and any further packages.
need_libraries() {
  local common=(ninja-build libboost-dev libxtensor-dev libzip-dev libisal-dev libprotozero-dev libjpeg-dev
                libstb-dev libgif-dev libwebp-dev
                doctest-dev libbenchmark-dev nlohmann-json3-dev libhdf5-dev "$@")
  if is_jammy; then
    need_packages g++-12 git ca-certificates python3-venv zlib1g-dev "${common[@]}"
    export CXX=${CXX:-g++-12}
    backport_to_jammy
  else
    need_packages g++ cmake libhwy-dev libspng-dev "${common[@]}"
  fi
}

# Ubuntu 22.04 has no libspng, and its CMake and Highway are too old.
backport_to_jammy() {
  [[ ! -e $deps/finished ]] || return 0
  echo "Installing CMake from PyPI, and Highway and libspng from their repositories, into $deps"
  rm -rf "$deps"
  "$python" -m venv "$deps"
  "$deps/bin/pip" install --quiet 'cmake>=3.25'
  local clone=(git -c advice.detachedHead=false clone --quiet --depth 1)
  "${clone[@]}" --branch 1.0.3 https://github.com/google/highway "$deps/src/highway"
  "${clone[@]}" --branch v0.7.3 https://github.com/randy408/libspng "$deps/src/libspng"
  cp -R "$deps/src/highway/hwy" "$deps/src/libspng/spng/spng.h" "$deps/include"
  gcc-12 -O2 -shared -fPIC "$deps/src/libspng/spng/spng.c" -lz -lm -o "$deps/lib/libspng.so"
  touch "$deps/finished"
}

# Clang with its sanitizers and OpenMP. Ubuntu 22.04 does not package version 19.
need_clang() {
  is_jammy || need_packages clang-19 libclang-rt-19-dev libomp-19-dev llvm-19
}

need_python() {
  ! cmp -s scripts/requirements.txt "$venv/installed.txt" || return 0
  need_packages python3-venv
  echo "Installing scripts/requirements.txt from PyPI into $venv"
  "$python" -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement scripts/requirements.txt
  cp scripts/requirements.txt "$venv/installed.txt"
}
