"""Makes the Weft driver in this package visible to the OpenCL ICD loaders of this process and its children.

Of the settings that name drivers, only OCL_ICD_VENDORS is known to every loader, and it replaces the system's folder.
So it is set to a folder in the user's cache, which has an .icd file for Weft and links to those of the other drivers.
A second setting beside it would make some loaders list Weft twice.

weft_opencl.pth calls register() whenever Python starts, so this module imports only what is cheap.
"""

import os
import sys
import zlib

_LIBRARY = os.path.join(os.path.dirname(os.path.realpath(__file__)), "lib", "libweft.so")


def register() -> None:
    """Adds Weft to the drivers that the loaders find. It must run before the process's first OpenCL call."""
    chosen = os.environ.get("OCL_ICD_VENDORS")
    libraries = [name for name in os.environ.get("OCL_ICD_FILENAMES", "").split(":") if name]
    # Khronos's loader reads the files in the order of their names, and SYCL prefers the first of equal devices.
    own_name = f"00-weft-{_digest(_LIBRARY)}.icd"
    if _LIBRARY in libraries or chosen and os.path.exists(os.path.join(chosen, own_name)):
        return
    if chosen and not os.path.isdir(chosen):
        return  # The user has asked for one driver.

    system = os.environ.get("OPENCL_VENDOR_PATH") or "/etc/OpenCL/vendors"
    # conda's loaders read the folder under their own prefix.
    sources = [chosen] if chosen else [system, os.path.join(sys.base_prefix, "etc/OpenCL/vendors")]
    try:
        os.environ["OCL_ICD_VENDORS"] = _make_folder(own_name, _icd_files(sources))
    except OSError:
        # The cache is read-only. Recent loaders add the libraries in this list.
        os.environ["OCL_ICD_FILENAMES"] = ":".join([_LIBRARY, *libraries])


def _icd_files(folders: list[str]) -> list[str]:
    files = (
        os.path.realpath(os.path.join(folder, name))
        for folder in folders
        if os.path.isdir(folder)
        for name in sorted(os.listdir(folder))
        if name.endswith(".icd")
    )
    return list(dict.fromkeys(files))


def _make_folder(own_name: str, others: list[str]) -> str:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    # The name follows from the contents, so installing or removing a driver gives a new folder.
    folder = os.path.abspath(os.path.join(cache, "weft", "vendors", _digest(_LIBRARY, *others)))
    own_file = os.path.join(folder, own_name)
    if os.path.exists(own_file):
        return folder

    os.makedirs(folder, mode=0o700, exist_ok=True)
    for index, other in enumerate(others, start=1):
        try:
            os.symlink(other, os.path.join(folder, f"{index:02}-{os.path.basename(other)}"))
        except FileExistsError:
            pass  # Another process is filling the same folder.
    # This file comes last and appears whole, so it marks the folder as complete.
    draft = f"{own_file}.{os.getpid()}"
    with open(draft, "wb") as file:
        file.write(os.fsencode(_LIBRARY) + b"\n")
    os.replace(draft, own_file)
    return folder


def _digest(*paths: str) -> str:
    return format(zlib.crc32(os.fsencode("\0".join(paths))), "08x")
