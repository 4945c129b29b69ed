"""Checks that the built-in library defines every overload that Clang declares, under the name that a call gets."""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Functions of features that Weft does not offer, and those that the compiler lowers itself.
ELSEWHERE = re.compile(r"^(amd|arm|intel)_|^printf$")

EXTENSIONS = [
    "cl_ext_float_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_mipmap_image",
    "cl_khr_mipmap_image_writes",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "__opencl_c_fp64",
    "__opencl_c_int64",
    "__opencl_c_images",
    "__opencl_c_read_write_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    *(
        f"__opencl_c_ext_fp{bits}_{space}_atomic_{operation}"
        for bits in (32, 64)
        for space in ("global", "local")
        for operation in ("add", "min_max")
    ),
]

PROLOGUE = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"


class Clang:
    """Clang for one version of the language."""

    def __init__(self, folder: Path, standard: str, features: list[str]) -> None:
        enabled = ",".join("+" + name for name in EXTENSIONS + features)
        self.command = [str(folder / "clang"), "--target=spir64", "-xcl", f"-cl-std={standard}", "-w"]
        self.command += ["-Xclang", f"-cl-ext=-all,{enabled}"]

    def run(self, source: str, *options: str, check: bool = True) -> str:
        command = [*self.command, *options, "-"]
        errors = None if check else subprocess.DEVNULL
        return subprocess.run(
            command, input=PROLOGUE + source, stdout=subprocess.PIPE, stderr=errors, text=True, check=check
        ).stdout


def function_names(clang: Clang) -> list[str]:
    header = clang.run("#include <opencl-c.h>\n", "-E")
    names = set(re.findall(r"overloadable.*?\b(?!__attribute__)(\w+) ?\([^()]*\);", header))
    return sorted(name for name in names if not ELSEWHERE.search(name))


def candidates(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from node.get("lookups", [])
    if node.get("referencedDecl", {}).get("kind") == "FunctionDecl":
        yield node["referencedDecl"]
    for child in node.get("inner", []):
        yield from candidates(child)


def parameter_types(signature: str) -> list[str]:
    """Turns a function type as Clang prints it back into OpenCL C."""
    for printed, source in [
        (r"unsigned ", "u"),
        (r"__(size_t|ptrdiff_t)", r"\1"),
        (r"_Atomic\((\w+)\)", r"atomic_\1"),
        (r"(char|short|int|long|half|float|double)\b([^,()]*)__attribute__\(\(ext_vector_type\((\d+)\)\)\)", r"\1\3\2"),
        # wait_group_events and the atomics on floats take generic pointers even in versions that cannot spell one.
        (r"__generic (event_t|atomic_float|atomic_double)", r"\1"),
    ]:
        signature = re.sub(printed, source, signature)
    parameters = signature[signature.index("(") + 1 : signature.index(")")]
    return [] if parameters in ("", "void") else parameters.split(", ")


def overloads(clang: Clang, names: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Clang declares overloads from a table of its own, not from the header, and shows them when a call fits none."""
    calls = "".join(f"{name}(0, 0, 0, 0, 0, 0, 0);\n" for name in names)
    options = ["-fsyntax-only", "-ferror-limit=0", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=probe"]
    tree = json.loads(clang.run(f"void probe(void) {{\n{calls}}}", *options, check=False))
    for function in candidates(tree):
        yield function["name"], parameter_types(function["type"]["qualType"])


def called_symbols(clang: Clang, functions: list[tuple[str, list[str]]]) -> set[str]:
    types = sorted({parameter for _, parameters in functions for parameter in parameters})
    variables = {parameter: f"v{index}" for index, parameter in enumerate(types)}
    # Only a parameter may be an image.
    declarations = ", ".join(f"{parameter} {variable}" for parameter, variable in variables.items())
    calls = "".join(f"{name}({', '.join(variables[p] for p in parameters)});\n" for name, parameters in functions)
    code = clang.run(f"void probe({declarations}) {{\n{calls}}}", "-O0", "-S", "-emit-llvm", "-o-")
    return set(re.findall(r"^declare .*@(_Z\w+)", code, re.MULTILINE))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of clang and llvm-nm")
    parser.add_argument("archive")
    parser.add_argument("standard", help="as in -cl-std")
    parser.add_argument("features", nargs="*")
    arguments = parser.parse_args()

    clang = Clang(arguments.tools, arguments.standard, arguments.features)
    functions = list(overloads(clang, function_names(clang)))
    called = called_symbols(clang, functions)
    listing = subprocess.check_output([arguments.tools / "llvm-nm", "-jgU", arguments.archive], text=True)
    missing = sorted(called - set(listing.split()))
    print(*missing, f"{len(missing)} of {len(called)} overloads are not defined", sep="\n")
    return 1 if missing or not called else 0


if __name__ == "__main__":
    sys.exit(main())
