"""Writes a fuzzer's first inputs and its dictionary, from the project's own examples and cases.

usage: python3 seed.py TARGET FOLDER
"""
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from cases import configuration, tomllib  # noqa: E402
from harness import ROOT  # noqa: E402
from test_archives import small_archives  # noqa: E402
from test_warc import small_warcs  # noqa: E402
from workbooks import small_workbooks  # noqa: E402

CASES = [case for path in sorted(ROOT.glob("tests/cli/*.toml"))
         for case in tomllib.loads(path.read_text("utf-8"))["case"]]
XPATHS = ["//a[@x='7' or not(@y)]/k[2]", "/d/*//q:k/@p:x\n../@y",
          "//k[last()] | //b\nancestor::d/@x", "//a[k > 7]\nconcat(k, k[2])",
          "(//k)[1]/following-sibling::*\nstring(comment())",
          "//*:k[../b > 1 or position() = last() - 1]\npreceding-sibling::b[1]\n"
          "<d><b>7</b><k/><b>8</b><k/><a><k/></a></d>",
          "//k[not(. = preceding-sibling::k)]\n/d/a\n<d><k>1</k><a>7</a><k>1</k><k>2</k></d>"]
URLS = ["https://u:p@Example.org:443/a/b?q|../caf%c3%a9#f", "x://h/a/|.//b", "mailto:a@b|#f",
        "file:///a/b|//localhost/c", "http://[::1]/|//0x7f.1:80\\a", "ws://bücher.example|?é"]


def files(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def case_files(ending):
    return [text.encode() for case in CASES for name, text in case.get("files", {}).items()
            if re.search(ending, name)]


def seeds(target):
    if target == "config":
        stages = [configuration(case["stage"]).encode() for case in CASES if "stage" in case]
        return files("config/*.xml") + case_files(r"^c\.xml$") + stages
    if target == "table":
        tables = files("fixtures/**/*.csv") + [c["table"].encode() for c in CASES if "table" in c]
        tables = [*small_workbooks().values(), *tables]
        return [bytes([n, key]) + table for n, table in enumerate(tables) for key in range(13)]
    if target == "splitter":
        return [bytes([60 * (n % 2), 0]) + case["table"].encode()
                for n, case in enumerate(CASES) if "table" in case]
    if target == "html":
        cases = tomllib.loads((ROOT / "tests/cli/html.toml").read_text("utf-8"))["case"]
        return [case["in"].encode() + bytes([lookup]) for case in cases if "in" in case
                for lookup in range(9)]
    if target == "xpath":
        return [path.encode() for path in XPATHS]
    if target == "rules":
        return [b"a1\n" + case["table"].encode() for case in CASES
                if re.search("glob|regex", case.get("stage", "")) and "table" in case]
    if target == "url":
        return [pair.encode() for pair in URLS]
    if target == "container":
        return [*small_warcs().values(), *small_archives().values()]
    if target == "import":
        exports = [case["table"].encode() for case in CASES if "DSJOB" in case.get("table", "")]
        return files("fixtures/jobs/*.*") + case_files(r"\.(grf|cfg|ktr|hpl|dsx|osh)$") + exports
    return files("tests/fuzz/seeds/*", "fixtures/*.xml")


def words(target):
    """The short strings in the parser's own source."""
    sources = {"config": ["config/*.c"], "xpath": ["xpath/parse.c"], "import": ["import/**/*.c"],
               "table": ["source/csv/d*.c"], "html": ["document/html/*.c"],
               "container": ["batch/container/[hw]*.c"]}.get(target, [])
    text = b"".join(files(*(f"stage/{pattern}" for pattern in sources))).decode()
    found = {word for string in re.findall(r'"([^"\\%\n]{2,60})"', text) for word in string.split()}
    return "".join(f'"{word}"\n' for word in sorted(found) if word.isascii())


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    (folder / "inputs").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(sys.argv[1])):
        (folder / f"inputs/seed-{number}").write_bytes(seed)
    (folder / "words").write_text((ROOT / "tests/fuzz/xml.dict").read_text() + words(sys.argv[1]))
