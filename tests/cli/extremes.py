"""Documents and tables at and past the limits, for test_limits.py and for the benchmark."""
import subprocess
from typing import Callable, NamedTuple

ENGINES = ["auto", "libxml2", "tree"]
TABLE = "id,name\n7,Oak\n"
MB = 1 << 20


def laughs(body: str, mark: str = "") -> str:
    """Nine levels of entities, each ten of the one below. With a mark, parameter entities."""
    sign, space = ("&#37;", "% ") if mark else ("&", "")
    levels = "".join(f'<!ENTITY {space}e{n + 1} "{f"{sign}e{n};" * 10}">' for n in range(9))
    return f'<!DOCTYPE d [<!ENTITY {space}e0 "{mark or "ha"}">{levels}{body}'


def attributes(count: int, name: str = "a") -> str:
    return "".join(f" {name}{n}='u'" for n in range(count))


def in_entity(text: str) -> str:
    return f'<!DOCTYPE d [<!ENTITY e "{text}">]><d>&e;</d>'


def declared(count: int, each: str) -> str:
    return "".join(each.format(n, n + 1) for n in range(count))


# What it is, the limit that must be named, and the document, which "..." makes endless.
REFUSED: list[tuple[str, str, Callable[[], str]]] = [
    ("entities in text", "expansion", lambda: laughs("]><d><k>&e9;</k></d>")),
    ("entities in an attribute", "expansion", lambda: laughs("]><d a='&e9;'/>")),
    ("entities in a default", "expansion", lambda: laughs("<!ATTLIST d a CDATA '&e9;'>]><d/>")),
    ("parameter entities", "expansion", lambda: laughs("%e9;]><d/>", "<!-- -->")),
    ("one long entity, often", "expansion",
     lambda: f'<!DOCTYPE d [<!ENTITY e "{"x" * 100000}">]><d>{"&e;" * 100000}</d>'),
    ("one long entity, often in an attribute", "expansion",
     lambda: f'<!DOCTYPE d [<!ENTITY e "{"x" * 100000}">]><d a="{"&e;" * 100000}"/>'),
    ("one long default, often", "expansion",
     lambda: f'<!DOCTYPE d [<!ATTLIST k a CDATA "{"x" * 100000}">]><d>{"<k/>" * 100000}</d>'),
    ("2 million nested elements", "depth", lambda: "<a>" * 2000000 + "</a>" * 2000000),
    ("the same in an entity", "depth", lambda: in_entity("<a>" * 2000000 + "</a>" * 2000000)),
    ("400,000 attributes", "attributes", lambda: f"<d{attributes(400000)}/>"),
    ("400,000 namespaces", "attributes", lambda: f"<d{attributes(400000, 'xmlns:p')}/>"),
    ("400,000 attributes in an entity", "attributes",
     lambda: in_entity(f"<k{attributes(400000)}/>")),
    ("400,000 default attributes", "attributes",
     lambda: "<!DOCTYPE d [<!ATTLIST d" + declared(400000, " a{} CDATA 'v'") + ">]><d/>"),
    ("400,000 choices in a declaration", "attributes",
     lambda: "<!DOCTYPE d [<!ATTLIST d a (a" + declared(400000, "|a{}") + ") #IMPLIED>]><d/>"),
    ("a million namespaces in scope", "attributes",
     lambda: f"<a{attributes(200, 'xmlns:p')}>" * 5000),
    ("10,000 defaults, often", "expansion", lambda: "<!DOCTYPE d [<!ATTLIST k" +
     declared(9999, " a{} CDATA ''") + f">]><d>{'<k/>' * 10000}</d>"),
    ("an endless comment", "hold", lambda: "<d><!--..."),
    ("an endless CDATA section", "hold", lambda: "<d><![CDATA[..."),
    ("an endless attribute", "hold", lambda: "<d a='..."),
    ("an endless DOCTYPE", "hold", lambda: "<!DOCTYPE d [<!ENTITY e '..."),
    ("an endless reference", "hold", lambda: "<d>&..."),
    ("an endless key", "hold", lambda: "<d><k>..."),
]
# Later versions read this in linear time, so it is accepted.
if subprocess.run(["pkg-config", "--max-version=2.11.99", "libxml-2.0"]).returncode == 0:
    REFUSED.append(("a million entities", "expansion",
                    lambda: "<!DOCTYPE d [" + declared(1000000, "<!ENTITY e{} ''>") + "]><d/>"))


class Large(NamedTuple):
    """Made for a scale of 1 or 10. The document has one key that hits."""
    name: str
    document: Callable[[int], str] = lambda _: "<k>7</k>"
    table: Callable[[int], str] = lambda _: TABLE
    options: str = "-e //k"


def before_key(make: Callable[[int], str], subset: Callable[[int], str] = lambda _: ""):
    return lambda n: (subset(n) and f"<!DOCTYPE d [{subset(n)}]>") + f"<d>{make(n)}<k>7</k></d>"


def nested(depth: int, start: str = "<a>x") -> str:
    return start * depth + "</a>" * depth


LARGE = [
    Large("a CDATA section of 60 MB", before_key(lambda n: f"<![CDATA[{'<x' * 3 * MB * n}]]>")),
    Large("an attribute of 30 MB", before_key(lambda n: f"<a b='{'x' * 3 * MB * n}'/>")),
    Large("a key of 30 MB", before_key(lambda n: f"<k>{'é' * (3 * MB * n // 2)}</k>")),
    Large("nests 1,000 deep under //*", before_key(lambda n: nested(1000) * 20 * n),
          options="-e '//*'"),
    Large("a nest 100,000 deep under //*", before_key(lambda n: nested(10000 * n)),
          options="-e '//*' --limit depth=1M"),
    Large("the same, of white space", before_key(lambda n: nested(10000 * n, "<a>    ")),
          options="-e '//*' --limit depth=1M"),
    Large("30 MB of white space, 1,000 deep", before_key(
        lambda n: "<a><b/>" * 1000 + " " * MB * n + "x" + "\u00a0" * MB * n + "</a>" * 1000),
        options="-e '//*'"),
    Large("tags of 10,000 attributes", before_key(lambda n: f"<a{attributes(10000)}/>" * 2 * n)),
    Large("a million different names", before_key(lambda n: declared(100000 * n, "<a{}/>"))),
    Large("the same, among defaults and prefixes", lambda n: (
        "<!DOCTYPE d [<!ATTLIST p:k a CDATA '7' b CDATA '8'>]><d xmlns:p='u'>"
        + declared(100000 * n, "<p:a{0} xmlns:q{0}='v'></p:a{0}>") + "<p:k b='9'/></d>"),
        options="-N x=u -e '//x:k[@b=9]/@a'"),
    Large("100,000 entities", before_key(lambda n: declared(10000 * n, "&e{};"),
                                         lambda n: declared(10000 * n, "<!ENTITY e{} 'x'>"))),
    Large("a million rows with one key",
          table=lambda n: TABLE + declared(100000 * n, "8,{}\n")),
    Large("the same, all written", before_key(lambda _: "<k>8</k>"),
          lambda n: TABLE + declared(100000 * n, "8,{}\n"), "-e //k --set onMultiple=all"),
]


def command(engine: str, options: str, endless: bool, cap: bool) -> str:
    """Runs d.xml against t.csv, with 2 GB of address space if there is a cap."""
    source = "cat d.xml <(tr '\\0' x < /dev/zero)" if endless else "cat d.xml"
    return (f"{'ulimit -v 2000000; ' if cap else ''}"
            f"xmlenrich -t t.csv {options} --engine {engine} -j1 < <({source} 2> /dev/null)")
