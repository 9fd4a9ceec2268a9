# Sourced with two arguments: the Debian packages to add to Mesa and Python, and what pip installs.
# It installs whichever are missing, and leaves the shell in the checkout with .venv active.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

missing=()
for package in python3 python3-venv libegl1 libgl1 libegl-mesa0 libgl1-mesa-dri $1; do
  [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
    missing+=("$package")
done
if [ ${#missing[@]} -gt 0 ]; then
  echo "Installing ${missing[*]}" >&2
  apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
fi

[ -x .venv/bin/pip ] || python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check --editable "$2" >&2
. .venv/bin/activate
python -m compileall -q rangeprof  # an editable install leaves that to each run
