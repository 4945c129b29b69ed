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
    if chosen and not os.path.isdir(chosen):
        return  # The user has asked for one driver.
    own_name = f"00-weft-{_digest(_LIBRARY)}"
    if _LIBRARY in libraries or chosen and any(name.startswith(own_name) for name in os.listdir(chosen)):
        return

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
    if os.path.isdir(folder):
        return folder

    # The folder appears whole, since other processes may be starting too.
    draft = f"{folder}.{os.urandom(4).hex()}"
    os.makedirs(draft, mode=0o700)
    for index, other in enumerate(others, start=1):
        os.symlink(other, os.path.join(draft, f"{index:02}-{os.path.basename(other)}"))
    _write_as_first(draft, own_name)
    try:
        os.rename(draft, folder)
    except OSError:
        import shutil

        shutil.rmtree(draft)
        os.stat(folder)  # Raises unless another process has made it.
    return folder


def _write_as_first(folder: str, own_name: str) -> None:
    """SYCL takes the first of equal devices. Some loaders sort the files, and others take the file system's order.

    That order mostly follows a hash of the name, so a few names are tried.
    """
    path = os.path.join(folder, f"{own_name}.icd")
    with open(path, "wb") as file:
        file.write(os.fsencode(_LIBRARY) + b"\n")
    for attempt in range(1000):
        if os.listdir(folder)[0].startswith(own_name):
            return
        renamed = os.path.join(folder, f"{own_name}-{attempt}.icd")
        os.rename(path, renamed)
        path = renamed


def _digest(*paths: str) -> str:
    return format(zlib.crc32(os.fsencode("\0".join(paths))), "08x")
