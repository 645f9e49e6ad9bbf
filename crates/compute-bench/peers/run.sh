#!/bin/sh
# Prints the peers' times for `compute-bench --peers`. It needs nvcc, CuPy and PyTorch.
#
#     crates/compute-bench/peers/run.sh > peers.jsonl
set -eu
cd "$(dirname "$0")"
built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT

# Shader compilers use fast math too.
printf '%s\n' game_kernels algorithms |
    xargs -P 2 -I NAME nvcc -std=c++17 -O3 --use_fast_math -arch=native NAME.cu -o "$built/NAME"

status=0
"$built/game_kernels" || status=1
"$built/algorithms" || status=1
python3 scripts.py || status=1
exit $status
