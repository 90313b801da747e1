"""The real zips, built for this machine."""

import platform
import zipfile

from infra import build
from tests.support.servers import ROOT

UV = str(ROOT / ".tools/bin/uv")
ARCHITECTURE = "x86_64" if platform.machine() == "x86_64" else "arm64"


def unpacked_zips(folder):
    """Builds into `folder`, unpacks each zip beside itself, and gives the Python that runs them."""
    build.build(UV, ARCHITECTURE, folder)
    for name in ("api", "refresh"):
        with zipfile.ZipFile(folder / f"{name}.zip") as archive:
            archive.extractall(folder / name)
    return build.target_python(UV)
