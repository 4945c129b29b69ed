"""Prints a build's compile_commands.json with an entry for each source file, even if it is part of a unity build."""

import json
import re
import sys
from pathlib import Path


def sources_of(unit: str) -> list[str]:
    return re.findall(r'^#include "(.*)"', Path(unit).read_text(), re.MULTILINE) if "/Unity/" in unit else [unit]


entries = [
    entry | {"file": source, "command": entry["command"].replace(entry["file"], source)}
    for entry in json.loads(Path(sys.argv[1]).read_text())
    for source in sources_of(entry["file"])
]
json.dump(entries, sys.stdout)
