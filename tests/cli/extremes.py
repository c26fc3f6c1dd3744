"""Documents and tables at and past the limits, for test_limits.py and for the benchmark."""
import subprocess
from pathlib import Path
from typing import Callable, NamedTuple, Optional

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
    config: Optional[Callable[[int], str]] = None  # a lookup's elements, where flags will not do
    added: str = ' name="[^"]*"'  # matches all that the run adds
    limit: str = ""  # the limit that refuses the document at the scale of 10, if any does
    engines: list[str] = ENGINES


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


def keys_up_to(n: int) -> str:
    return "<d>" + declared(20000 * n, "<k a='{0}'>{0}</k>") + "</d>"


def ranges(row: Callable[[int], str]) -> Callable[[int], str]:
    return lambda n: "from,to,low,high,name\n" + "".join(
        f"{row(i)},Oak\n" for i in range(20000 * n))


def with_policy(keys: str, policy: str) -> Callable[[int], str]:
    return lambda _: f"{keys}<onMultiple>{policy}</onMultiple>"


BAND = '<rangeKey start="from" end="to"/>'
SECOND_BAND = '<rangeKey start="low" end="high" from="@a"/>'
RANGES = {
    "open ends": (BAND, lambda i: f"{i},,,"),
    "short ranges among long ones": (
        BAND, lambda i: f"{i},{i + 1},," if i % 2 else f"{i - 900000},{i + 900000},,"),
    "two overlapping ranges": (BAND + SECOND_BAND, lambda i: f"{i // 2},,,{i * 7919 % 200000 + 9}"),
}
LARGE += [Large(f"{name}, onMultiple {policy}", keys_up_to, ranges(row), "",
                with_policy(keys, policy), engines=["auto"])
          for name, (keys, row) in RANGES.items() for policy in ("first", "last", "fail")]
LARGE += [Large(f"a start with no end beside a range, onMultiple {policy}", keys_up_to,
                ranges(lambda i: f"{i},,{-i},"), "",
                with_policy('<rangeKey start="from"/>' + SECOND_BAND, policy), engines=["auto"])
          for policy in ("last", "fail", "all")]

COMPILED = "-e //k --set tableFile=t.table"
LARGE += [Large(f"many compiled rows with one key, onMultiple {policy}",
                before_key(lambda n: "<k>8</k>" * 20000 * n),
                lambda n: TABLE + "8,Elm\n" * 20000 * n,
                f"{COMPILED} --set onMultiple={policy}", engines=["auto"])
          for policy in ("first", "last", "fail")]
LARGE.append(Large("the same, all found for 1,000 targets",
                   before_key(lambda _: "<k>8</k>" * 1000), lambda n: TABLE + "8,\n" * 2000 * n,
                   f"{COMPILED} --set onMultiple=all --limit hold=1M", engines=["auto"]))
LARGE.append(Large("many rows with one rule, onMultiple fail",
                   before_key(lambda n: "<k>8</k>" * 20000 * n),
                   lambda n: TABLE + "8*,Elm\n" * 20000 * n,
                   "-e //k --set match=glob --set onMultiple=fail", engines=["auto"]))


def marks(n: int) -> str:
    """U+0E4C parts two runs until it is removed, and U+0F73 is two marks."""
    return "a" + "\u0301\u0316\u0f73" * 10000 * n + "\u0f72\u0e4c\u0f71\u0e4c" * 10000 * n


LARGE += [Large(f"combining marks in a key and a row, {setting}",
                before_key(lambda n: f"<k>{marks(n)}</k>"), lambda n: f"{TABLE}{marks(n)},Elm\n",
                f"-e //k --set {setting}", engines=["auto"])
          for setting in ("match=exact", "match=prefix", "ignoreCase=true",
                          "removeDiacriticalMarks=true")]
LARGE += [Large(f"combining marks in a key, {options}", before_key(lambda n: f"<k>{marks(n)}</k>"),
                options=f"-e //k {options}", engines=["auto"])
          for options in ("--set match=fuzzy", "--set match=glob", "--set match=regex",
                          "--set match=domain", "-k id --key-pattern '\\d'")]
LARGE.append(Large("combining marks in a collated range",
                   before_key(lambda n: f"<k>{marks(n)}</k>"),
                   lambda n: f"from,to,name\n7,8,Oak\n{marks(n)},,Elm\n", "",
                   lambda _: '<rangeKey start="from" end="to" type="text" locale="vi"/>',
                   engines=["auto"]))


def round_digits(n: int, start: str = "<k a='7'>") -> str:
    return f"<d>{start * 100 * n}{'1' * 200000 * n}{'</k>' * 100 * n}<k a='7'>7</k></d>"


def round_more_digits(n: int) -> str:
    return round_digits(n, "<k a='7'>1")


LARGE += [Large(f"1,000 targets round 2 MB, {options}", round_digits, options=f"-e //k {options}")
          for options in ("-k id:number", "-k id:number --set tableFile=t.table",
                          "-k id --key-pattern '^[0-9]+'", "-k id:number -k id=@a",
                          "--set match=domain")]
LARGE += [Large(f"the same, each with more text, {options}", round_more_digits,
                options=f"-e //k {options}")
          for options in ("--set match=prefix", "--set match=fuzzy", "--set tableFile=t.table",
                          "-k id -k id=@a")]
LARGE += [Large(f"the same, each with more text, {options}", round_more_digits,
                options=f"-e //k {options}", limit="expansion")
          for options in ("-k id:number", "-k id --key-pattern 7", "--set match=regex")]


def namespaces(n: int, body: str) -> str:
    return f"<d{attributes(990 * n, 'xmlns:p')} xmlns:p='u'>{body}<k>7</k></d>"


def wide(n: int) -> str:
    count = 10000 * n
    return f"id,name{declared(count, ',c{}')}\n7,Oak{',v' * count}\n"


def large_value(n: int) -> str:
    return f"{TABLE}8,{'x' * 1000 * n}\n"


SMALL_HOLD = "-e //k --limit hold=1M"
LARGE += [
    Large("10,000 namespaces above targets",
          lambda n: namespaces(n, "<p989:k>7</p989:k>" * 5000 * n),
          options="-N x=u -e //x:k", engines=["auto", "libxml2"]),
    Large("the same, writing a prefix that is taken",
          lambda n: namespaces(n, "<k>7</k>" * 5000 * n), options="-N p=v -e //k -v name,id=p:id",
          added=r' name="Oak"| xmlns:p\d+="v" p\d+:id="7"', engines=["auto", "libxml2"]),
    Large("10,000 attributes, all replaced",
          lambda n: "<d>" + f"<k{declared(999 * n, ' a{}=%r' % '7')}/>" * 4 + "</d>",
          options="-e '//k/@*' --set writeAs=text", added="'7'|\"Oak\"", engines=["auto"]),
    Large("100,000 columns", lambda n: f"<k{attributes(100 * n)}>7</k>", wide,
          added=r' name="Oak"| c\d+="v"'),
    Large("the same, each chosen and renamed", table=wide, options="", config=lambda n: (
        "<valueMap><column label='name'/>" + declared(10000 * n, "<column label='C{}'/>")
        + "</valueMap><metadataMap>" + declared(10000 * n, "<map from='c{0}' to='d{0}'/>")
        + "</metadataMap>"), added=r' name="Oak"| d\d+="v"', engines=["auto"]),
    Large("the same, as children among other elements",
          lambda n: f"<d>{'<a/>' * 10000 * n}<k>7</k></d>", wide, "-e //k --set writeAs=children",
          added=r"<(name|c\d+)>\w+</\1>"),
    Large("a large value for each of many targets", before_key(lambda n: "<k>8</k>" * 1000 * n),
          large_value, SMALL_HOLD),
    Large("the same, inside a target", before_key(lambda n: f"<k>{'<k>8</k>' * 1000 * n}</k>"),
          large_value, f"{SMALL_HOLD} --set writeAs=children", added=r"<name>\w+</name>"),
    Large("the same, in records", before_key(lambda n: "<r><k>8</k></r>" * 1000 * n), large_value,
          f"{SMALL_HOLD} --set onMiss=drop --set recordElement=//r"),
    Large("the same, in one record", before_key(lambda n: f"<r>{'<k>8</k>' * 1000 * n}</r>"),
          large_value, f"{SMALL_HOLD} --set onMiss=drop --set recordElement=//r", limit="hold"),
    Large("the same, for the keys of one target", before_key(lambda n: f"<k>{'8' * 1000 * n}</k>"),
          large_value, f"{SMALL_HOLD} -k id --key-pattern .", limit="hold"),
    Large("a long text in each of many composite keys",
          before_key(lambda n: f"<k>{'<a>1</a>' * 1000 * n}<b>{'x' * 10000 * n}</b></k>"),
          options=f"{SMALL_HOLD} -k id=a -k name=b -v name --set match=glob", limit="hold"),
]


def lay_out(folder: Path, case: Large, scale: int) -> str:
    """Writes the case's files, and returns its document."""
    document = case.document(scale)
    (folder / "d.xml").write_text(document.removesuffix("..."), "utf-8")
    (folder / "t.csv").write_text(case.table(scale), "utf-8")
    (folder / "c.xml").write_text(
        "<component name='t'><fileName>t.csv</fileName><hasColumnLabels>true</hasColumnLabels>"
        f"<targetElement>//k</targetElement>{case.config and case.config(scale)}</component>")
    return document


def command(engine: str, case: Large, endless: bool, cap: bool) -> str:
    """Runs d.xml against t.csv, with 2 GB of address space if there is a cap."""
    source = "cat d.xml <(tr '\\0' x < /dev/zero)" if endless else "cat d.xml"
    lookup = f"{'-c c.xml' if case.config else '-t t.csv'} {case.options}"
    compiling = f"xmlenrich compile {lookup} > /dev/null && " if "tableFile" in lookup else ""
    return (f"{'ulimit -v 2000000; ' if cap else ''}{compiling}"
            f"xmlenrich {lookup} --engine {engine} -j1 < <({source} 2> /dev/null)")
