"""Times xmlenrich beside its peers, in turns and with the table's load, and prints the results."""
import argparse
import csv
import hashlib
import html
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from xml.sax.saxutils import quoteattr

import chart
import table_files

HERE = Path(__file__).resolve().parent
TAG = re.compile(rb"<(?:sku|a)\b([^>]*)>")
VALUE = re.compile(rb' (name|brand)="([^"]*)"')
STAGES = 13
SLOW_SECONDS = 5
TABLES = {"json": "million.json", "workbook": "million.xlsx"}
ALL_CORES, ONE_THREAD = "xmlenrich", "xmlenrich, one thread"


def write_extras():
    """Inputs for xsltproc, and for the cases that xmlenrich is slower at."""
    with open("products.csv", encoding="utf-8", newline="") as rows:
        table = "".join(f"<r k={quoteattr(k)} n={quoteattr(n)} b={quoteattr(b)}/>"
                        for k, n, b, _ in csv.reader(rows))
    Path("products.xml").write_text(f"<t>{table}</t>", encoding="utf-8")
    text = Path("records.xml").read_text("utf-8").replace('"UTF-8"', '"UTF-16"', 1)
    Path("utf16.xml").write_text(text, encoding="utf-16")
    config = Path("records.conf.xml").read_text()
    Path("pending.conf.xml").write_text(config.replace("/feed/doc/", "/feed/doc[price >= 0]/"))
    for n in range(STAGES):
        names = f'<map from="name" to="name{n}"/><map from="brand" to="brand{n}"/>'
        Path(f"stage{n}.conf.xml").write_text(
            config.replace("</component>", f"<metadataMap>{names}</metadataMap></component>"))


def make_workloads():
    if not (Path(f"stage{STAGES - 1}.conf.xml").exists() and Path("pages.conf.xml").exists()):
        subprocess.run([sys.executable, HERE / "workloads.py", "."], check=True)
        write_extras()


def table_contenders(program, table, document):
    """Loading `table`, beside loading the same rows from CSV."""
    commands = {}
    for name, path in (ONE_THREAD, table), ("xmlenrich, the same rows as CSV", "million.csv"):
        if not Path(path).exists():
            table_files.write(Path(path))
        commands[name] = [program, "-j1", "-t", path, "-e", "//sku", "-v", "name", "-v", "brand",
                          document]
    return commands


def on_all_cores_and_one(program, arguments):
    return {ALL_CORES: [program, *arguments], ONE_THREAD: [program, "-j1", *arguments]}


def contenders(program, workload):
    """Every command but ALL_CORES runs on one thread, as the peers do."""
    small = sorted(str(path) for path in Path("small").iterdir())
    if workload in TABLES:
        return table_contenders(program, TABLES[workload], small[0])
    inputs = {"small": small, "big": small[:1]}.get(workload, [f"{workload}.xml"])
    table = "big.csv" if workload == "big" else "products.csv"
    ours = [program, "-j1", "-c"]
    if workload == "stages":
        configs = [f"stage{n}.conf.xml" for n in range(STAGES)]
        pipe = " | ".join(shlex.join([*ours, config]) for config in configs)
        together = [word for config in configs for word in ("-c", config)]
        return {**on_all_cores_and_one(program, [*together, "records.xml"]),
                f"{STAGES} runs in a pipe": ["sh", "-c", f"< records.xml {pipe}"]}
    if workload == "pages":
        pages = sorted(str(path) for path in Path("pages").iterdir())
        commands = on_all_cores_and_one(program, ["-c", "pages.conf.xml", *pages])
        return {**commands, "lol-html": ["./lol", table, *pages],
                "xmlenrich, by gumbo": [*commands[ONE_THREAD], "--engine", "libxml2"]}
    commands = on_all_cores_and_one(program, ["-c", f"{workload}.conf.xml", *inputs])
    plain = commands[ONE_THREAD]
    commands |= {
        "quick-xml": ["./quick", table, "sku", *inputs],
        "pugixml": ["./pugi", table, "//sku", *inputs],
        "libxml2 tree": ["./dom", table, "//sku", *inputs],
        "lxml": [sys.executable, str(HERE / "peers/lxml_peer.py"), table, "//sku", *inputs],
    }
    if workload in ("records", "crawl"):
        commands["xsltproc"] = ["xsltproc", "--stringparam", "table", Path.cwd() / "products.xml",
                                HERE / "peers/key.xsl", *inputs]
        commands["xmlenrich, portable"] = ["env", "XMLENRICH_SCANNER=portable", *plain]
        commands["xmlenrich --engine libxml2"] = [*plain, "--engine", "libxml2"]
    if workload == "records":
        commands["xmlenrich, UTF-16"] = [*ours, "records.conf.xml", "utf16.xml"]
        commands["xmlenrich, a test on each record"] = [*ours, "pending.conf.xml", *inputs]
        commands["xmlenrich --engine tree"] = [*plain, "--engine", "tree"]
    return commands


def digest_of(output, workload):
    """Peers write XML each in its own way, so this keeps only each target's new values."""
    if workload == "stages":
        return hashlib.sha256(output).digest()
    if output[:2] in (b"\xff\xfe", b"\xfe\xff"):
        output = output.decode("utf-16").encode()
    values = [dict(VALUE.findall(tag)) for tag in TAG.findall(output)]
    if not any(values):
        sys.exit(f"{workload}: an output has no new values")
    text = b"\n".join(each.get(b"name", b"") + b"\t" + each.get(b"brand", b"") for each in values)
    return hashlib.sha256(html.unescape(text.decode()).encode()).digest()


def check_and_weigh(commands, workload):
    """Returns each one's peak memory, in MB."""
    memory, digests = {}, {}
    for name, command in commands.items():
        output = subprocess.check_output(["time", "-f", "%M", "-o", "peak", *command])
        memory[name] = int(Path("peak").read_text()) * 1024 / 1e6
        digests[name] = digest_of(output, workload)
        if len(set(digests.values())) > 1:
            sys.exit(f"{workload}: the outputs of {name} and xmlenrich differ")
    return memory


def median_seconds(commands, rounds):
    times = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            if len(times[name]) >= 3 and sum(times[name]) > SLOW_SECONDS:
                continue
            start = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken) for name, taken in times.items()}


def main():
    workloads = ["records", "crawl", "small", "pages", "big", *TABLES, "stages"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=workloads, default=workloads)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--chart", type=os.path.abspath, help="write an SVG chart to this file")
    arguments = parser.parse_args()
    os.chdir(arguments.folder)
    make_workloads()
    print("| workload | program | seconds | MB | times one thread's | times all cores' |")
    print("|---|---|--:|--:|--:|--:|")
    results = {}
    for workload in arguments.only:
        commands = contenders(arguments.program, workload)
        memory = check_and_weigh(commands, workload)
        seconds = results[workload] = median_seconds(commands, arguments.rounds)
        for name, taken in seconds.items():
            ratios = " | ".join(f"{taken / seconds[ours]:.1f}" if ours in seconds else ""
                                for ours in (ONE_THREAD, ALL_CORES))
            print(f"| {workload} | {name} | {taken:.3f} | {memory[name]:.0f} | {ratios} |",
                  flush=True)
    if arguments.chart:
        Path(arguments.chart).write_text(chart.draw(results), encoding="utf-8")


if __name__ == "__main__":
    main()
