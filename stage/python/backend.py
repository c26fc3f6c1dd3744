"""Builds the wheel: the binding, and the C library of the checkout around it (PEP 517)."""
import base64
import hashlib
import os
import re
import subprocess
import sysconfig
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def build_library() -> bytes:
    folder = ROOT / "build"
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-DCMAKE_BUILD_TYPE=Release"], check=True)
    subprocess.run(["cmake", "--build", folder, "--target", "xmlenrich_shared",
                    "--parallel", str(os.cpu_count() or 1)], check=True)
    return (folder / "libxmlenrich.so.0").read_bytes()


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    project = (ROOT / "CMakeLists.txt").read_text("utf-8")
    version, summary = re.findall(r'project\(\w+ VERSION (\S+).*DESCRIPTION "(.*)"', project)[0]
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    info, name = f"xmlenrich-{version}.dist-info", f"xmlenrich-{version}-{tag}.whl"
    files = {f"xmlenrich/{path.name}": path.read_bytes()
             for path in sorted((HERE / "xmlenrich").iterdir()) if path.is_file()}
    files["xmlenrich/libxmlenrich.so.0"] = build_library()
    files[f"{info}/METADATA"] = (f"Metadata-Version: 2.1\nName: xmlenrich\nVersion: {version}\n"
                                 f"Summary: {summary}\nRequires-Python: >=3.9\n").encode()
    files[f"{info}/WHEEL"] = (f"Wheel-Version: 1.0\nGenerator: xmlenrich\nRoot-Is-Purelib: false\n"
                              f"Tag: {tag}\n").encode()
    record = "".join(record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    with zipfile.ZipFile(Path(wheel_directory) / name, "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in {**files, f"{info}/RECORD": record.encode()}.items():
            member = zipfile.ZipInfo(path)
            member.external_attr = 0o100644 << 16
            wheel.writestr(member, content, zipfile.ZIP_DEFLATED)
    return name
