#!/bin/bash
# libtool-anywhere.sh LIBTOOL ARGUMENT... DESTINATION
# Runs libtool to install or uninstall. It splits a destination at spaces and gives it to `eval`, so
# unless that is a plain path, it gets the folder under the name of an open descriptor.
set -eu
command=("${@:1:$#-1}") destination=${!#}

if [[ $destination == *[^[:alnum:]/._+-]* ]]; then
    folder=$destination name=
    [[ -d $folder ]] || folder=${destination%/*} name=${destination##*/}
    exec 9<"$folder"
    destination=/proc/self/fd/9/$name
fi
exec "${command[@]}" "$destination"
