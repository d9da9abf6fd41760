# Shared by the installers. Each leaves a stamp of what it installed, and does nothing while that is current.
set -euo pipefail
cache=${DAYCLOSE_CACHE:-$HOME/.cache/dayclose}
realtest=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# install_jars NAME copies the dependencies of java/NAME/pom.xml into $cache/NAME.
install_jars() {
  local pom=$realtest/java/$1/pom.xml dir=$cache/$1
  cmp -s "$pom" "$dir/stamp" && return
  rm -rf "$dir"
  # Installers run side by side, and Maven does not lock its local repository.
  flock "$cache/maven.lock" mvn -q -B -f "$pom" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$dir"
  cp "$pom" "$dir/stamp"
}

# install_conda NAME SPEC installs a conda-forge package into $cache/NAME.
install_conda() {
  local dir=$cache/$1
  [ "$(cat "$dir/stamp" 2>/dev/null)" = "$2" ] && return
  rm -rf "$dir"
  micromamba create -q -y -p "$dir" -c conda-forge "$2"
  echo "$2" >"$dir/stamp"
}
