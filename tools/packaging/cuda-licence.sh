#!/bin/sh
# cuda-licence.sh FOLDER
# A worker with the CUDA back end has NVIDIA's runtime linked in, so its licence travels along.
set -eu
[ "$CUDA" = 1 ] || exit 0
toolkit=$(dirname "$(readlink -f "$(command -v "$NVCC")")")/..
for licence in "$toolkit/EULA.txt" "$toolkit/LICENSE" /usr/share/doc/cuda-cudart-*/copyright \
    "$toolkit"/dist-info/nvidia_cuda_runtime-*/licenses/License.txt \
    /usr/share/doc/nvidia-cuda-dev/copyright; do
    if [ -f "$licence" ]; then
        exec install -D -m 644 "$licence" "$1/cuda-runtime.txt"
    fi
done
echo "warning: found no licence of the CUDA runtime; add it before you pass this package on" >&2
