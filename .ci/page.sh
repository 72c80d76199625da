#!/usr/bin/env bash
# Checks the types, the style and the formatting of the HTML report's scripts.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
# shellcheck source=.ci/setup.sh
source "$root/.ci/setup.sh"

command -v npm >/dev/null || install_missing npm
cd "$root"
npm ci --silent --prefix .ci/page
PATH=$root/.ci/page/node_modules/.bin:$PATH
tsc --project .ci/page
eslint --config .ci/page/eslint.config.js apps/render/page
prettier --print-width 120 --check apps/render/page/*.{js,css}
