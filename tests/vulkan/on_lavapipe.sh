#!/bin/bash
# Usage: tests/vulkan/on_lavapipe.sh COMMAND...
# Runs the command with Weft's Vulkan driver on lavapipe, under the validation layer with its synchronisation checks.
set -euo pipefail
lavapipe=$(realpath "$(dirname "$(realpath "$0")")/../../build/lavapipe")

export VK_ICD_FILENAMES=${VK_ICD_FILENAMES:-$lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json}
export VK_LAYER_PATH=$lavapipe/share/vulkan/explicit_layer.d VK_INSTANCE_LAYERS=${VK_INSTANCE_LAYERS-VK_LAYER_KHRONOS_validation}
export VK_KHRONOS_VALIDATION_VALIDATE_SYNC=true
# Both need conda-forge's libraries, which are newer than Debian's.
export LD_LIBRARY_PATH=$lavapipe/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
WEFT_DEVICES=vulkan WEFT_TEST_DRIVER=vulkan exec "$@"
