#!/usr/bin/env bash
# Runs a command on one driver, with the validation layer at hand, after fetching both if need be.
#
#   on-driver.sh lavapipe|lavapipe26|swiftshader|system COMMAND...
set -euo pipefail

setup=$(dirname "$0")/setup.sh
driver=$1
shift
if [ "$driver" = system ]; then
	bash "$setup" driver layers
else
	bash "$setup" lavapipe "$driver" layers
	VK_DRIVER_FILES=$(bash "$setup" --path "$driver")
	export VK_DRIVER_FILES VK_ICD_FILENAMES=$VK_DRIVER_FILES # loaders before 1.3.207 know only the second
	# The suite fails if the driver has other cooperative matrices, or no sparse binding, since tests would then be missing.
	case $driver in
	lavapipe26) export VKT_MATRIX_TYPES=f16,i8 VKT_SPARSE=1 ;;
	swiftshader) export VKT_MATRIX_TYPES= ;;
	esac
fi
VK_LAYER_PATH=$(dirname "$(bash "$setup" --path layers)")
export VK_LAYER_PATH
case $VK_LAYER_PATH in
/usr/share/*) ;;
*) export LD_LIBRARY_PATH=$VK_LAYER_PATH/../../../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ;;
esac
echo "== $driver: $*" >&2
exec "$@"
