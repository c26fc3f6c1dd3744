"""Tests the memory that large HTML pages take.

usage: python3 test_large_pages.py PROGRAM
"""
import os

from crawls import expect, run_tests
from harness import is_sanitized


def test_a_page_in_utf8_is_held_once(folder):
    os.environ.pop("XMLENRICH_SCANNER", None)  # Gumbo would build a tree of it.
    page = b"<html>" + ("<p>" + "é " * 400).encode() * 50000 + b"<k a=7>"
    small = b"<html><k a=7>"
    peaks = []
    for name, content in ("small", small), ("large", page):
        for number in range(2):
            folder.write(f"{name}{number}.html", content)
        peaks.append(folder.peak_memory(f"{name}[01].html -d out -j1", 0, "//k/@a"))
        expect(folder.read(f"out/{name}1.html").replace(b' name="Oak"', b"!"),
               content.replace(b"<k", b"<k!"))
    growth = peaks[1] - peaks[0]
    # A sanitizer's realloc copies, so the page is there twice for a moment.
    most = 2.5 if is_sanitized(folder.program) else 1.5
    expect((growth < most * len(page) / 2**20, growth), (True, growth))


if __name__ == "__main__":
    run_tests(globals())
