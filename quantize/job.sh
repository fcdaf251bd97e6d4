#!/bin/bash
# The SageMaker job's entry point: install the back end's pinned environment, then quantize.
# The image gives only Python and the driver's libraries; torch brings its own CUDA 12.8.
set -euo pipefail

backend=$1
ml=${SAGEMAKER_ROOT:-/opt/ml}
task=$ml/input/data/task
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "$1" >"$ml/output/failure"
  exit 1
}

unset PYTHONPATH LD_PRELOAD
# The image's own CUDA and cuDNN must not stand in for the ones that torch was built with.
export LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64
python3 -m venv "$scratch/env"
"$scratch/env/bin/pip" install --quiet --no-cache-dir --no-deps \
  --requirement "$task/code/quantize/requirements/$backend.txt" \
  --requirement "$task/code/quantize/requirements/torch-cuda.txt" ||
  fail "The quantizer could not be installed in the job, which needs to reach PyPI."

cd "$task/code"
HF_HOME=$scratch/hub "$scratch/env/bin/python" -m quantize.run "$task" \
  --source "$ml/input/data/source" --adopted "$ml/input/data/adopted" \
  --output "$ml/model" --failure "$ml/output/failure"
