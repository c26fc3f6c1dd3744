"""Measures `xmlenrich serve` with wrk, on one of the small documents.

usage: python3 service.py PROGRAM FOLDER
"""
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

from bench import make_workloads

ROUNDS, SECONDS = 3, 5
SCRIPT = """
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/xml"
wrk.body = io.open(%r):read("*a")
done = function(summary, latency)
    local failed = 0
    for _, count in pairs(summary.errors) do failed = failed + count end
    print("figures", summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3,
          latency:percentile(99) / 1e3, failed)
end
"""


def measure(url, connections):
    output = subprocess.check_output(["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", "-s",
                                      "post.lua", url], text=True)
    *figures, failed = map(float, re.search(r"^figures(.*)", output, re.M)[1].split())
    if failed:
        sys.exit(f"{failed:.0f} requests failed")
    return figures


def main():
    program = os.path.abspath(sys.argv[1])
    os.chdir(sys.argv[2])
    make_workloads()
    document = min(Path("small").iterdir(), key=lambda path: abs(path.stat().st_size - 1024))
    Path("post.lua").write_text(SCRIPT % str(document))
    wanted = subprocess.check_output([program, "-c", "small.conf.xml", document])
    with subprocess.Popen([program, "serve", "-c", "small.conf.xml", "--listen", "127.0.0.1:0"],
                          stdout=subprocess.PIPE, text=True) as service:
        try:
            url = service.stdout.readline().strip() + "/enrich"
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            if direct.open(url, document.read_bytes()).read() != wanted:
                sys.exit("the service and the command differ")
            print("| connections | requests a second | median, ms | 99th percentile, ms | MB |")
            print("|--:|--:|--:|--:|--:|")
            for connections in 1, 16, 256:
                runs = sorted(measure(url, connections) for _ in range(ROUNDS))
                rate, median, slow = runs[ROUNDS // 2]
                status = Path(f"/proc/{service.pid}/status").read_text()
                peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
                print(f"| {connections} | {round(rate, -2):,.0f} | {median:.2f} | {slow:.2f} "
                      f"| {peak:.0f} |", flush=True)
        finally:
            service.terminate()


if __name__ == "__main__":
    main()
