"""Usage: wheel_vendors.py PACKAGE-FOLDER LIBRARY

Checks which platforms clinfo lists after the wheel's module has registered Weft.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PACKAGE, LIBRARY = sys.argv[1:]
POCL = "Portable Computing Language"


class Register(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="weft wheel ")))
        package = shutil.copytree(PACKAGE, self.work / "weft_opencl")
        (package / "lib").mkdir()
        (package / "lib/libweft.so").symlink_to(LIBRARY)
        self.vendors = self.work / "vendors"
        self.vendors.mkdir()
        self.pocl = shutil.copy("/etc/OpenCL/vendors/pocl.icd", self.vendors)

    def run_after(self, command, calls=1, **settings):
        code = "import os, weft_opencl;" + "weft_opencl.register();" * calls + f"os.system({command!r})"
        environment = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": self.work / "cache"}
        environment |= {"OPENCL_VENDOR_PATH": self.vendors, **settings}
        return subprocess.check_output([sys.executable, "-c", code], cwd=self.work, env=environment, text=True)

    def platforms(self, **options):
        lines = self.run_after("clinfo --list", **options).splitlines()
        return sorted(line.split(": ")[1] for line in lines if line.startswith("Platform"))

    def test_weft_is_listed_once_beside_other_drivers(self):
        self.assertEqual(self.platforms(calls=2), [POCL, "Weft"])

    def test_weft_is_first_for_a_loader_that_does_not_sort(self):
        for index in range(8):
            (self.vendors / f"other{index}.icd").touch()
        names = os.listdir(self.run_after("printenv OCL_ICD_VENDORS").rstrip("\n"))
        self.assertEqual(len(names), 10)
        self.assertIn("weft", names[0])
        self.assertIn("weft", min(names))

    def test_a_removed_driver_disappears(self):
        self.platforms()
        os.remove(self.pocl)
        self.assertEqual(self.platforms(), ["Weft"])

    def test_a_chosen_folder_is_extended(self):
        self.assertEqual(self.platforms(OCL_ICD_VENDORS=self.vendors, OPENCL_VENDOR_PATH=self.work), [POCL, "Weft"])

    def test_a_chosen_driver_stays_alone(self):
        self.assertEqual(self.platforms(OCL_ICD_VENDORS=self.pocl), [POCL])

    def test_without_a_cache_the_library_is_named(self):
        listed = self.run_after("printenv OCL_ICD_FILENAMES", calls=2, XDG_CACHE_HOME=self.pocl, OCL_ICD_FILENAMES="a")
        self.assertEqual(listed, f"{self.work.resolve()}/weft_opencl/lib/libweft.so:a\n")


unittest.main(argv=sys.argv[:1])
