"""Builds, installs and embeds a clone as the manual says, and checks what that leaves.

usage: python3 test_package.py
"""
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import ROOT, Failure, run_all, shell  # noqa: E402
from test_docs import check_example, examples_in  # noqa: E402

# A whole build, beside another test, can take minutes.
BUILD_SECONDS = 600
ENRICH = "config/countries.xml < fixtures/feed.xml | grep -c countryName"
# Installs the Python package from a source, far from the clone and the prefix, and tests it there.
# The library is the one that the manual's pip has built.
INSTALL = """set -e; unset LD_LIBRARY_PATH; clone=$PWD; cd /
    install() {
        ~/env/bin/pip install -q --force-reinstall --no-cache-dir \\
            --config-settings library="$clone/build/libxmlenrich.so.0" "$1"
        ~/env/bin/python "$clone/tests/package/test_python.py" "${@:2}"
    }
    """

# What it shows, a command that runs in the clone after the manual's, and that command's output.
CHECKS = [
    ("both libraries define the header's names and no others",
     r"""names() { grep -o '\bxmlenrich_[a-z_]*(' | tr -d '(' | grep -v '_fn$' | sort -u; }
         cc -E -P ~/.local/include/xmlenrich.h | names > declared
         nm -D --defined-only -j ~/.local/lib/libxmlenrich.so | sort | diff declared - &&
         nm -g --defined-only -j ~/.local/lib/libxmlenrich.a | sort | diff declared - &&
         grep -c _open declared""", "1\n"),
    ("the soname has a version",
     "readelf -d ~/.local/lib/libxmlenrich.so | grep -o 'libxmlenrich.so[.0-9]*'",
     "libxmlenrich.so.0\n"),
    ("the header is strict C99, and C++ that links",
     f"""flags='-Wall -Wextra -Wpedantic -Werror'
         cc -std=c99 $flags -fsyntax-only ~/.local/include/xmlenrich.h &&
         echo '#include <xmlenrich.h>
               int main() {{ return !xmlenrich_version(); }}' > a.cc &&
         c++ -std=c++11 $flags a.cc $(pkg-config --cflags --libs xmlenrich) && ./a.out &&
         ./embed {ENRICH}""", "2\n"),
    ("find_package and FetchContent give programs that work",
     f"with-package/embed {ENRICH}; LD_LIBRARY_PATH= with-fetch/embed {ENRICH}", "2\n2\n"),
    ("find_package works through a link, as from /lib to /usr/lib",
     """mkdir merged; ln -s ~/.local/lib merged/lib
        cmake -S docs/examples/installed -B linked -DCMAKE_PREFIX_PATH="$PWD/merged" """, None),
    ("the Debian package names what it needs, and its program works",
     f"""dpkg-deb -f build/*.deb Depends | grep -oE 'lib(xml2|csv|odbc|icu|jansson)|zlib' |
         sort -u | xargs; dpkg-deb -x build/*.deb root; root/usr/bin/xmlenrich -c {ENRICH}""",
     "libcsv libicu libjansson libodbc libxml2 zlib\n2\n"),
    ("each systemd unit names its own program",
     """sed -n 's/^ExecStart=//p' {~/.local,root/usr}/lib/systemd/system/xmlenrich@.service |
        cut -d' ' -f1 | sed "s|^$HOME|~|" """, "~/.local/bin/xmlenrich\n/usr/bin/xmlenrich\n"),
    ("only the command needs the HTTP library",
     "readelf -d ~/.local/{bin/xmlenrich,lib/libxmlenrich.so} | grep -c microhttpd", "1\n"),
    ("the man page has the options and commands of --help",
     r"""options() { grep -oE -- '--[a-z-]+' | sort -u; }
         sed 's/\\-/-/g' ~/.local/share/man/man1/xmlenrich.1 > page
         diff <(xmlenrich --help | options) <(options < page) &&
         for word in $(xmlenrich --help | sed -nE 's/^  xmlenrich ([a-z]+) .*/\1/p'); do
             grep -c "^.fBxmlenrich $word" page
         done | sort -u""", "1\n"),
    ("the man page has each option's whole text, under its heading",
     r"grep -A1 -E '^.SS Many|^.fB.-v,' ~/.local/share/man/man1/xmlenrich.1",
     "\\fB\\-v, \\-\\-values\\fR \\fIA,B=NAME\\fR\n"
     "the columns to write, and new names for them (default: all but the key)\n"
     "--\n.SS Many documents\n.TP\n"),
    ("completion",
     """source ~/.local/share/bash-completion/completions/xmlenrich
        try() { COMP_CWORD=$1; _xmlenrich xmlenrich "$2" "$3"; echo "${COMPREPLY[*]}"; }
        try 1 c xmlenrich; try 2 --rej -q; try 2 l --engine; try 2 conf -c""",
     "check compile\n--rejects\nlibxml2\n\n"),
    ("the schema takes every example and every import, but not a misspelt element",
     """validate() { xmllint --noout --schema config/xmlenrich.xsd "$@" 2>/dev/null; echo $?; }
        for job in fixtures/jobs/{graph/*.grf,lookup/*.cfg,*.ktr,*.dsx}; do
            xmlenrich import -q "$job" > "config/imported-${job##*.}.xml"
        done
        validate config/*.xml fixtures/table-file/*.xml
        validate - <<< '<component><onMiss>kept</onMiss></component>'
        validate - <<< '<component><filename>a</filename></component>'""", "0\n3\n3\n"),
    ("the Python examples work",
     "~/env/bin/python docs/examples/pipelines.py",
     "1:7: the document ends before the element 'feed' does\n['Norway', 'Trinidad & Tobago']\n"),
    ("the Python package works from a git URL",
     INSTALL + 'install "git+file://$HOME/origin#subdirectory=stage/python"', None),
    ("the sdist has all that the library is built from, and gives a wheel that works",
     INSTALL + """mkdir ~/dist; cd ~/dist
        PYTHONPATH=$clone/stage/python python3 -c 'import backend; backend.build_sdist(".")'
        tar xf *.tar.gz; diff -r -x __pycache__ xmlenrich-*/stage "$clone/stage"
        cmake -S xmlenrich-*/ -B configured
        ~/env/bin/pip wheel -q --config-settings library="$clone/build/libxmlenrich.so.0" *.tar.gz
        install *.whl Files Pickling""", None),
    ("the prefix can move, and the static library needs no shared one",
     f"""mv ~/.local ~/moved; export PKG_CONFIG_PATH=~/moved/lib/pkgconfig LD_LIBRARY_PATH=
         cmake -S docs/examples/installed -B again -DCMAKE_PREFIX_PATH=~/moved >/dev/null &&
         cmake --build again >/dev/null && again/embed {ENRICH}
         rm ~/moved/lib/libxmlenrich.so*
         cc docs/examples/embed.c $(pkg-config --static --cflags --libs xmlenrich) &&
         ./a.out {ENRICH}; ~/env/bin/python -c 'import xmlenrich'; echo $?""", "2\n2\n0\n"),
]


def check(command, expected, folder, program):
    result = shell(command, folder, program, seconds=BUILD_SECONDS)
    if result.status or expected not in (None, result.out.decode()):
        raise Failure(f"exit {result.status}: {result.out[-2000:]!r}, {result.err[-2000:]!r}")


def make_clone(home, program):
    shutil.copytree(ROOT, home / "origin", ignore=lambda folder, names: [
        name for name in names if Path(folder) == ROOT and re.match(r"build$|\.", name)])
    check("""set -e; cd origin; git init -q -b main; git add .
             git -c user.name=test -c user.email=test@localhost commit -qm test
             git clone -q "file://$PWD" ../clone""", "", home, program)
    return home / "clone"


def tests(home):
    prefix = home / ".local"
    program = prefix / "bin/xmlenrich"
    # Debian's own Python is the one that has lxml. pip must need no index.
    os.environ.update(HOME=str(home), PATH=f"/usr/bin:{os.environ['PATH']}", PIP_NO_INDEX="1",
                      PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig", LD_LIBRARY_PATH=f"{prefix}/lib")
    clone = make_clone(home, program)
    for name in ("installing.md", "embedding.md"):
        page = (ROOT / "docs" / name).read_text("utf-8")
        for language, block in re.findall(r"^```(sh|console)\n(.*?)^```", page, re.M | re.S):
            if language == "sh":
                for line in block.splitlines():
                    yield line, check, line, None, clone, program
            for command, shown in examples_in(block):
                yield command, check_example, command, shown, clone, program, BUILD_SECONDS
    for name, command, expected in CHECKS:
        yield name, check, command, expected, clone, program


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run_all(tests(Path(folder)))
