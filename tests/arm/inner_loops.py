"""Usage: inner_loops.py LLVM_BIN WEFTC KERNELS COMMAND...

Checks with llvm-mca that a Neoverse V2 would keep its four vector units busy in three inner loops. COMMAND runs the
built-in matrix product. The share counts multiply-adds, or for n-body all floating-point arithmetic.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

UNITS, LEAST_SHARE = 4, 0.8
llvm, weftc, kernels = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])


def output_of(*command: str | Path, text: str | None = None) -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def busiest_loop(listing: str) -> list[str]:
    """Of the loops that are one block, that with the most multiply-adds."""
    loops = []
    for label, body in re.findall(r"^[.<](L\w+)>?:.*\n((?:[ \t/].*\n)+)", listing, re.MULTILINE):
        lines = [line.split("//")[0].strip() for line in body.splitlines()]
        ends = [index for index, line in enumerate(lines) if re.search(rf"\b{label}>?$", line)]
        if ends:
            loops.append([line for line in lines[: ends[0]] if line] + ["b.ne ."])
    return max(loops, key=lambda loop: sum(line.startswith("fmla") for line in loop))


def cycles(lines: list[str]) -> float:
    report = output_of(llvm / "llvm-mca", "-mtriple=aarch64", "-mcpu=neoverse-v2", text="\n".join(lines))
    rounds, total = (int(report.split(key)[1].split()[0]) for key in ("Iterations:", "Total Cycles:"))
    return total / rounds


def check(name: str, listing: str, counted: str) -> bool:
    loop = busiest_loop(listing)
    # An estimate of a square root takes a unit for two cycles.
    slots = sum(1 + line.startswith("frsqrte") for line in loop if re.match(counted, line))
    share = slots / UNITS / cycles(loop)
    print(f"{name}: {len(loop)} instructions in {cycles(loop):.1f} cycles, {share:.0%} of the units' rate")
    return share >= LEAST_SHARE


def compiled(name: str, local_size: str) -> str:
    return output_of(weftc, kernels / f"{name}.cl", "-S", "--cpu", "neoverse-v2", "--local-size", local_size)


def built_in() -> str:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(sys.argv[4:], check=True, env=dict(os.environ, WEFT_CPU_CODE_FOLDER=folder))
        options = ["-d", "--mattr=+all", "--no-show-raw-insn", "--no-leading-addr", "--symbolize-operands"]
        return output_of(llvm / "llvm-objdump", *options, *Path(folder).glob("product*.so"))


results = [
    check("tiled GEMM", compiled("gemm_tiled", "16,16"), "fmla"),
    check("n-body", compiled("nbody", "64"), r"f(?!mov)\w+\s+v"),
    check("built-in GEMM", built_in(), "fmla"),
]
sys.exit(not all(results))
