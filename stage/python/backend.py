"""Builds the packages of the checkout around it: the binding with the C library (PEP 517)."""
import base64
import hashlib
import io
import os
import re
import subprocess
import sysconfig
import tarfile
import zipfile
from pathlib import Path
from typing import Optional

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())


def build_library() -> bytes:
    folder = ROOT / "build"
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-DCMAKE_BUILD_TYPE=Release"], check=True)
    subprocess.run(["cmake", "--build", folder, "--target", "xmlenrich_shared",
                    "--parallel", str(os.cpu_count() or 1)], check=True)
    return (folder / "libxmlenrich.so.0").read_bytes()


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def version_and_metadata() -> tuple[str, bytes]:
    project = (ROOT / "CMakeLists.txt").read_text("utf-8")
    version, summary = re.findall(r'project\(\w+ VERSION (\S+).*DESCRIPTION "(.*)"', project)[0]
    return version, (f"Metadata-Version: 2.2\nName: xmlenrich\nVersion: {version}\n"
                     f"Summary: {summary}\nRequires-Python: >=3.9\n").encode()


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """The sdist keeps the checkout's layout, and has a pyproject.toml at the top that leads
    here."""
    version, metadata = version_and_metadata()
    paths = [ROOT / "CMakeLists.txt", ROOT / "README.md", *sorted((ROOT / "stage").rglob("*"))]
    files = {str(path.relative_to(ROOT)): path.read_bytes() for path in paths if path.is_file()
             and not re.search(r"/(\.|__pycache__|dist/)", str(path.relative_to(ROOT)))}
    files["PKG-INFO"] = metadata
    files["pyproject.toml"] = (b'[build-system]\nrequires = []\nbuild-backend = "backend"\n'
                               b'backend-path = ["stage/python"]\n')
    name = f"xmlenrich-{version}.tar.gz"
    with tarfile.open(Path(sdist_directory) / name, "w:gz") as sdist:
        for path, content in files.items():
            member = tarfile.TarInfo(f"xmlenrich-{version}/{path}")
            member.size, member.mtime = len(content), int(paths[0].stat().st_mtime)
            sdist.addfile(member, io.BytesIO(content))
    return name


def description(metadata: bytes) -> dict[str, bytes]:
    return {"METADATA": metadata, "WHEEL": (
        f"Wheel-Version: 1.0\nGenerator: xmlenrich\nRoot-Is-Purelib: false\nTag: {TAG}\n").encode()}


def prepare_metadata_for_build_wheel(metadata_directory: str,
                                     config_settings: object = None) -> str:
    """Without this, pip builds the library only to learn the package's name."""
    version, metadata = version_and_metadata()
    info = Path(metadata_directory) / f"xmlenrich-{version}.dist-info"
    info.mkdir()
    for file, content in description(metadata).items():
        (info / file).write_bytes(content)
    return info.name


def build_wheel(wheel_directory: str, config_settings: Optional[dict[str, str]] = None,
                metadata_directory: object = None) -> str:
    """The setting "library" is the absolute path of a libxmlenrich.so that is already built."""
    version, metadata = version_and_metadata()
    built = (config_settings or {}).get("library")
    info, name = f"xmlenrich-{version}.dist-info", f"xmlenrich-{version}-{TAG}.whl"
    files = {f"xmlenrich/{path.name}": path.read_bytes()
             for path in sorted((HERE / "xmlenrich").iterdir()) if path.is_file()}
    files["xmlenrich/libxmlenrich.so.0"] = Path(built).read_bytes() if built else build_library()
    files.update({f"{info}/{file}": content for file, content in description(metadata).items()})
    record = "".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    with zipfile.ZipFile(Path(wheel_directory) / name, "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in {**files, f"{info}/RECORD": record.encode()}.items():
            member = zipfile.ZipInfo(path)
            member.external_attr = 0o100644 << 16
            wheel.writestr(member, content, zipfile.ZIP_DEFLATED)
    return name
