#!/bin/bash
# Usage: tools/allocator.sh
# Fetches conda-forge's Vulkan Memory Allocator and its licence, unless they are there. Prints their folder.
set -euo pipefail
source "$(dirname "$(realpath "$0")")/common.sh"

fetch_from_conda vulkan-memory-allocator include/vma/vk_mem_alloc.h "$allocator_folder"
echo "$allocator_folder"
