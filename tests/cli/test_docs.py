"""Runs the commands that the README, docs/ and --help show, and checks the manual's links.

usage: python3 test_docs.py PROGRAM

In a `console` block, a line that starts with "$ " is a command, and the lines up to the next are
its standard output and then its standard error; "..." there stands for any text within a line.
A command must succeed unless its output ends with a line such as "[exit 1]". A page's commands
run in order, in one copy of config/ and fixtures/. `sh` blocks are for building and testing, which
cannot be done from inside a test, so they may not call the program.
"""
import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import HANG_SECONDS, ROOT, Failure, run_all, shell

# tests/package runs these pages, and their `sh` blocks too.
NEED_AN_INSTALLATION = {"installing.md", "embedding.md", "scaling-out.md"}
# test_service.py runs this one.
NEED_A_SERVICE = {"service.md"}


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def prose(page: Path) -> str:
    """The page without its code blocks."""
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page: Path) -> set[str]:
    """The anchors that GitHub gives the page's headings, and the page's own <a id> anchors."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    implied = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
    return implied | set(re.findall(r'<a id="(.*?)"', prose(page)))


def examples_in(block: str) -> list[tuple[str, str]]:
    """Each command, with its continuation lines, and the output shown for it."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)


def examples(page: Path) -> list[tuple[str, str]]:
    if page.name in NEED_AN_INSTALLATION | NEED_A_SERVICE:
        return []
    return [example for block in blocks(page, "console") for example in examples_in(block)]


def copy_project(folder: Path, program: Path) -> Path:
    for name in ("config", "fixtures"):
        shutil.copytree(ROOT / name, folder / name)
    (folder / "stage").mkdir()
    (folder / "stage/run").symlink_to(program)
    return folder


def check_example(command: str, shown: str, folder: Path, program: Path,
                  seconds: int = HANG_SECONDS) -> None:
    result = shell(command, folder, program, seconds=seconds)
    parts = [result.out, result.err, b"[exit %d]" % result.status if result.status else b""]
    got = "\n".join(part.decode().removesuffix("\n") for part in parts if part)
    if not re.fullmatch(".*".join(map(re.escape, shown.removesuffix("\n").split("..."))), got):
        raise Failure(f"the page shows\n{shown}but the command gives\n{got}")


def check_page(page: Path) -> None:
    for block in blocks(page, "sh"):
        if re.search(r"^(xmlenrich|stage/run) ", block, re.M):
            raise Failure(f"this belongs in a console block:\n{block}")
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            raise Failure(f"the link to {path}#{anchor} leads nowhere")


def check_elements_documented() -> None:
    """The reference has a row for each element, and names each of its attributes and words."""
    source = "".join(path.read_text("utf-8") for path in (ROOT / "stage").rglob("*.[ch]"))
    lists = r"(?s:ElementRule \w+\[\] = \{\n.*?\n\};)|#define \w+_RULES(?:.*\\\n)*.*"
    rules = "\n".join(re.findall(lists, source))
    elements = set(re.findall(r'\{"(\w+)"', rules))
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    tables = re.findall(r"^\| element \|.*\n((?:\|.*\n)+)", reference, re.M)
    first_cells = re.findall(r"^\|([^|]*)", "".join(tables), re.M)
    documented = set(re.findall(r"`(\w+)`", "".join(first_cells)))
    if not elements or elements != documented:
        raise Failure(f"the code and the reference differ on {sorted(elements ^ documented)}")
    in_code_spans = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", reference))))
    kinds = re.findall(r'\.word = "(\w+)"', source)
    missing = {*re.findall(r'"(\w+)"', rules), *kinds} - in_code_spans
    if missing:
        raise Failure(f"the reference does not mention {sorted(missing)}")


def check_names_in_architecture() -> None:
    """Every function, type and C file that architecture.md names exists."""
    files = list((ROOT / "stage").rglob("*.[ch]"))
    known = {word for file in files for word in re.findall(r"\w+", file.read_text("utf-8"))}
    known |= {file.name for file in files}
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = set(re.findall(r"`(?:\w+/)*(\w+_\w+|[A-Z]\w+|\w+\.[ch])`", text))
    if not named or named - known:
        raise Failure(f"the source has no {sorted(named - known)}")


def check_help_examples(text: str, folder: Path, program: Path) -> None:
    commands = text.partition("Examples:\n")[2].partition("\n\n")[0]
    result = shell(f"set -e\n{commands}", folder, program)
    if result.status or result.err or not result.out:
        raise Failure(f"exit {result.status}: {result.err!r}")


def check_options_documented(text: str) -> None:
    manual = (ROOT / "docs/command-line.md").read_text("utf-8")
    documented = set(re.findall(r"^\| `(?:-\w, )?(--[\w-]+)", manual, re.M))
    offered = set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.M))
    if not offered or offered != documented:
        raise Failure(f"--help and the manual differ on {sorted(offered ^ documented)}")


def tests(program: Path):
    yield "the elements in the reference", check_elements_documented
    yield "the names in the architecture", check_names_in_architecture
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        yield page.name, check_page, page
        with tempfile.TemporaryDirectory() as name:
            folder = copy_project(Path(name), program)
            for command, shown in examples(page):
                yield f"{page.name}: {command}", check_example, command, shown, folder, program
    with tempfile.TemporaryDirectory() as name:
        folder = copy_project(Path(name), program)
        text = shell("xmlenrich --help", folder, program).out.decode()
        yield "the examples in --help", check_help_examples, text, folder, program
        yield "the options in --help", check_options_documented, text


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run_all(tests(Path(sys.argv[1]).absolute()))
