#!/usr/bin/env python3
"""Lists the model ids that the vendors' SDK packages have and agentguard's catalogue lacks.

Usage: scripts/missing_models.py [PACKAGE...]. A package is anything that `npm pack` takes, or a
.tgz file; the default is the newest SDK of each vendor. Packages are read as data and never run.
Needs npm, and agentguard on PATH or named by AGENTGUARD. Exits 1 if an id is missing.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NoReturn

SDKS = ["@anthropic-ai/sdk", "openai", "@google/genai"]
MODEL_TYPE = re.compile(r"\btype \w*Models?(?:_\d+)? =([^;]*);")
MODEL_ID = re.compile(r"""['"]((?:claude|gpt|gemini|gemma|codex|o\d)[\w.-]*)['"]""")
# No agent runs on these.
OTHER_MEDIA = re.compile(r"audio|embedding|image|live|realtime|robotics|search|transcri|tts")


def fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


def fetch(package: str, folder: Path) -> Path:
    if package.endswith(".tgz"):
        return Path(package)
    command = ["npm", "pack", "--silent", "--ignore-scripts", "--pack-destination", str(folder), package]
    done = subprocess.run(command, check=False, text=True, capture_output=True)
    if done.returncode:
        fail(f"npm cannot fetch {package}\n{done.stderr}")
    return folder / done.stdout.split()[-1]


def ids_in(archive: Path) -> set[str]:
    """The names in each type of the package that lists models."""
    ids: set[str] = set()
    with tarfile.open(archive) as files:
        for member in files:
            file = files.extractfile(member) if member.name.endswith(".d.ts") else None
            for union in MODEL_TYPE.findall(file.read().decode(errors="replace") if file else ""):
                ids.update(MODEL_ID.findall(union))
    if not ids:
        fail(f"{archive.name} lists no models where this script looks: update MODEL_TYPE")
    return {name for name in ids if not OTHER_MEDIA.search(name)}


def unknown(ids: set[str], folder: Path) -> list[str]:
    """Asks the linter, so that every spelling counts as it does in a check."""
    agents = Path(tempfile.mkdtemp(dir=folder)) / ".claude/agents"
    agents.mkdir(parents=True)
    for number, name in enumerate(ids):
        (agents / f"{name}.md").write_text(f"---\nname: a{number}\ndescription: d\nmodel: {name}\n---\n")
    command = [os.environ.get("AGENTGUARD", "agentguard"), "check-agents", "--format", "json", str(agents)]
    done = subprocess.run(command, check=False, text=True, capture_output=True)
    if done.returncode:
        fail(f"agentguard failed\n{done.stdout}{done.stderr}")
    findings = json.loads(done.stdout)["findings"]
    return sorted(Path(found["path"]).stem for found in findings if found["rule"] == "model-unknown")


def main() -> int:
    missing = 0
    with tempfile.TemporaryDirectory() as scratch:
        for package in sys.argv[1:] or SDKS:
            try:
                archive = fetch(package, Path(scratch))
                ids = ids_in(archive)
                lacked = unknown(ids, Path(scratch))
            except (OSError, tarfile.TarError) as error:
                fail(f"{package}: {error}")
            print(f"{archive.name}: the catalogue lacks {len(lacked)} of {len(ids)} ids")
            print("".join(f"  {name}\n" for name in lacked), end="")
            missing += len(lacked)
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
