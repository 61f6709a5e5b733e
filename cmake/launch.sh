# shellcheck shell=bash
# launch.sh GPUSHIM-CC MARK [LAUNCHER...] MARK COMPILER... OPTION...
# The compiler launcher of a target with kernels. A command with -DMARK=OPTIONS goes to gpushim-cc,
# with COMPILER as its host compiler. Any other runs as it would have.
set -eu
gpushim_cc=$1 mark=$2
shift 2

launcher=()
while [[ $1 != "$mark" ]]; do
    launcher+=("$1")
    shift
done
shift
[[ " $*" == *" -D$mark="* ]] || exec "${launcher[@]}" "$@"

export GPUSHIM_CC=
while [[ $1 != [-@]* ]]; do
    word=${1//\\/\\\\}
    GPUSHIM_CC+=" \"${word//\"/\\\"}\""
    shift
done

arguments=()
for argument; do
    case $argument in
    "-D$mark="*) read -ra options <<<"${argument#*=}" && arguments+=("${options[@]}") ;;
    -D*,*) arguments+=(-Xpreprocessor "$argument") ;; # beside a .cu file it would be a list
    *) arguments+=("$argument") ;;
    esac
done
[[ ${!#} != *.cu ]] || arguments+=(-x cu) # CMake has said that it is C++
exec "$gpushim_cc" "${arguments[@]}"
