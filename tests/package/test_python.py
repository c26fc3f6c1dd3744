"""Tests the Python binding, which must be on PYTHONPATH or installed."""
import collections
import dataclasses
import datetime
import doctest
import enum
import gc
import gzip
import io
import locale
import logging
import math
import multiprocessing
import os
import pickle
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import zipfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from unittest import mock

import xmlenrich
from xmlenrich import Stage, TableError

try:
    import numpy
    import pandas
except ImportError:
    pandas = None

ROOT = Path(__file__).resolve().parents[2]
DEBIAN_PYTHON = "/usr/bin/python3"
TREES = {7: "Oak", 8: "Frêne"}


def lookup(elements="", rows="<rows>7,Oak\n8,Frêne</rows>"):
    return f"<component name='trees'>{rows}<targetElement>//k</targetElement>{elements}</component>"


def trees(**keywords):
    return Stage.from_table(TREES, "//k", values="name", **keywords)


def copy_of(value):
    return pickle.loads(pickle.dumps(value))


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*")
                  if path.is_file())


class InFolder(unittest.TestCase):
    """Runs in an empty folder, but for trees.csv."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        Path("trees.csv").write_text("id,name,leaf\n7,Oak,lobed\n8,Frêne,\n", "utf-8")


class Binding(unittest.TestCase):
    def test_a_file(self):
        with Stage(ROOT / "config/countries.xml") as stage:
            self.assertIn(b"Norway", stage.enrich((ROOT / "fixtures/feed.xml").read_bytes()))
            self.assertEqual(stage.get("CI")["countryName"], "Côte d'Ivoire")
            self.assertIsNone(stage.get("XX", lookup="countries"))
            self.assertEqual(stage.statistics()["stages"][0]["hits"], 2)
        with self.assertRaisesRegex(ValueError, "closed"):
            stage.enrich(b"<a/>")
        stage.close()

    def test_documents_are_bytes_in_any_encoding(self):
        stage = Stage(lookup())
        self.assertEqual(stage.enrich(bytearray("<k>8</k>".encode("utf-16"))),
                         '<k column2="Frêne">8</k>'.encode("utf-16"))
        self.assertRaises(TypeError, stage.enrich, 8)

    def test_a_configurations_text_is_already_decoded(self):
        for start in ("\ufeff", "<?xml version='1.0' encoding='ISO-8859-1'?>"):
            self.assertEqual(Stage(start + lookup()).get(8), {"column2": "Frêne"})

    def test_options(self):
        stage = Stage(lookup(rows="<fileName>${name}.csv</fileName>"), home=ROOT / "fixtures",
                      properties={"name": "countries"}, limits={"depth": 1},
                      input_encoding="latin1")
        self.assertIn("Côte".encode("latin1"), stage.enrich(b"<k>CI</k>"))
        self.assertRaises(xmlenrich.LimitError, stage.enrich, b"<a><b/></a>")
        self.assertEqual(Stage(lookup(), format="html").enrich(b"<K>8"),
                         b'<K column2="Fr&#234;ne">8')

    def test_errors(self):
        self.assertRaises(xmlenrich.ConfigError, Stage, "absent.xml")
        self.assertRaises(xmlenrich.ConfigError, Stage, lookup(), limits={"height": 1})
        self.assertRaises(xmlenrich.TableError, Stage, lookup(rows='<rows>7,"Oak</rows>'))
        stage = Stage(lookup("<onMiss>fail</onMiss>"))
        self.assertRaises(xmlenrich.MissError, stage.enrich, b"<k>9</k>")
        self.assertRaises(xmlenrich.ConfigError, stage.get, 7, 8)
        self.assertRaises(ValueError, stage.get, "7\0")
        self.assertRaises(TypeError, stage.get, (7,))
        with self.assertRaises(xmlenrich.DocumentError) as caught:
            stage.enrich(b"<d>\n</e>")
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).line, 2)
        self.assertEqual(stage.get(7), {"column2": "Oak"})

    def test_warnings_are_logged(self):
        with self.assertLogs("xmlenrich") as logs, Stage(lookup()) as stage:
            stage.enrich(b"<d/>")
        self.assertIn("//k", logs.output[-1])

    def test_rejects(self):
        stage = Stage(lookup("<onMiss>reject</onMiss><recordElement>//k</recordElement>"))
        rejects = []
        self.assertEqual(stage.enrich(b"<d><k>9</k></d>", rejects), b"<d></d>")
        self.assertRaises(xmlenrich.DocumentError, stage.enrich, b"<d><k>9</k>", rejects)
        self.assertEqual([b'key="9"' in reject for reject in rejects], [True])

    def test_hits_and_misses(self):
        hits, misses = [], []
        Stage(lookup()).enrich(b"<d><k>7</k>\n<k>9</k></d>", hits=hits, misses=misses)
        self.assertEqual([(hit["key"], "values" in hit) for hit in hits], [(["7"], True)])
        self.assertEqual([(miss["key"], miss["line"]) for miss in misses], [(["9"], 2)])

    def check_interrupts(self, call):
        """Interrupts a loop of calls 50 times. Each interrupt must be raised, and each call that
        returns must give the whole result."""
        whole, dropped = call(), []
        self.addCleanup(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = dropped.append
        # Collecting other tests' garbage would run finalizers, which drop any exception.
        self.addCleanup(gc.enable)
        gc.disable()
        self.addCleanup(signal.signal, signal.SIGALRM,
                        signal.signal(signal.SIGALRM, signal.default_int_handler))
        self.addCleanup(signal.setitimer, signal.ITIMER_REAL, 0)

        # In Python 3.13 a signal at a loop's jump back can escape a `with` or `try` around the
        # loop, so the loop has a function of its own.
        def repeat(delay):
            signal.setitimer(signal.ITIMER_REAL, delay)
            while not dropped and call() == whole:
                pass
        for step in range(50):
            self.assertRaises(KeyboardInterrupt, repeat, 0.0005 + step * 0.00003)

    def test_an_interrupt_is_raised_and_loses_no_data(self):
        stage, document = Stage(lookup()), b"<d>" + b"<k>7</k>" * 50000 + b"</d>"
        self.check_interrupts(lambda: stage.get(7))
        self.check_interrupts(lambda: stage.enrich(document))
        self.check_interrupts(lambda: stage.enrich(document, []))
        self.check_interrupts(lambda: stage.enrich(document.decode()))

    def test_an_interrupt_is_raised_at_any_moment_of_a_batch(self):
        stage = trees()
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a.xml").write_text("<k>7</k>")
            self.check_interrupts(
                lambda: stage.enrich_file(f"{folder}/a.xml", f"{folder}/b.xml")["documents"])
            self.assertEqual(files_in(folder), ["a.xml", "b.xml"])

    def test_an_interrupt_is_raised_while_rows_load(self):
        rows = {"trees": lambda: [("id", "name"), (7, "Oak"), (8, "Ash")]}
        stage = Stage(lookup(rows=""), rows=rows)
        self.check_interrupts(lambda: stage.reload() or stage.get(8))
        self.assertEqual(stage.get(8), {"name": "Ash"})
        self.check_interrupts(lambda: Stage(lookup(rows=""), rows=rows).get(8))

    def test_an_interrupt_is_raised_while_a_stage_warns_and_closes(self):
        log = logging.getLogger("xmlenrich")
        self.addCleanup(log.setLevel, log.level)
        log.setLevel(logging.ERROR)

        def use():
            with Stage(lookup()) as stage:
                return stage.enrich(b"<d/>")
        self.check_interrupts(use)
        use()  # logs any warning that the last interrupt left waiting

    def test_rows_may_come_from_another_stage_and_serve_several_lookups(self):
        def rows():
            inner = Stage(lookup(rows=""), rows={"trees": lambda: [("id", "name"), (7, "Oak")]})
            return [("id", "name"), (7, inner.get(7)["name"])]
        configs = lookup(rows=""), lookup(rows="").replace("trees", "kinds")
        kinds = [("id", "kind"), (7, "broadleaf")]
        stage = Stage(*configs, rows={"trees": rows, "kinds": lambda: kinds})
        self.assertEqual(stage.enrich(b"<k>7</k>"), b'<k kind="broadleaf" name="Oak">7</k>')
        stage = Stage(*configs, rows={"trees": [kinds].pop, "kinds": lambda: kinds})
        with self.assertLogs("xmlenrich"):
            self.assertRaises(IndexError, stage.reload)

    def test_rows_from_python(self):
        table = [("id", "name"), (7, "Oak"), (8, None)]
        stage = Stage(lookup(rows=""), rows={"trees": lambda: table})
        self.assertEqual((stage.get(7), stage.get(8)), ({"name": "Oak"}, {"name": ""}))
        table[1] = (7, "Ash")
        stage.reload()
        table.append("ab")
        self.assertRaises(TypeError, stage.reload)
        table[-1] = (1, 2, 3)
        self.assertRaises(xmlenrich.TableError, stage.reload)
        self.assertEqual(stage.get(7), {"name": "Ash"})

    def test_threads_share_it_even_while_it_closes(self):
        stage, started = Stage(lookup()), threading.Barrier(9)
        document = b"<d>" + b"<k>7</k>" * 2000 + b"</d>"

        def work(_):
            outputs = {stage.enrich(document)}
            started.wait()
            with self.assertRaisesRegex(ValueError, "closed"):
                while True:
                    outputs.add(stage.enrich(document))
            return outputs
        with ThreadPoolExecutor(8) as pool:
            results = pool.map(work, range(8))
            started.wait()
            stage.close()
        self.assertEqual(set().union(*results), {document.replace(b"<k>", b'<k column2="Oak">')})

    def test_the_hosts_locale_changes_nothing(self):
        config = lookup("<IGNORE/><keyColumn type='number' from='@n'>column1</keyColumn>"
                        "<keyColumn from='@s'>column2</keyColumn><onMiss>FAIL</onMiss>",
                        "<rows>1.5,I,hit</rows>").replace("//k", "//k[@n > 1.25]")
        config = config.replace("<IGNORE/>", "<ignoreCase>true</ignoreCase>")
        with tempfile.TemporaryDirectory() as folder:
            # Turkish has a decimal comma, and an I whose lower case is not i.
            subprocess.run(["localedef", "-i", "tr_TR", "-f", "UTF-8", f"{folder}/tr_TR.UTF-8"],
                           check=True)
            os.environ["LOCPATH"] = folder
            self.addCleanup(locale.setlocale, locale.LC_ALL, "C")
            locale.setlocale(locale.LC_ALL, "tr_TR.UTF-8")
            stage = Stage(config)
            self.assertIn(b"hit", stage.enrich(b"<k n='1.50' s='i'/>"))
            self.assertLess(stage.statistics()["stages"][0]["load_seconds"], 100)
            self.assertEqual(locale.setlocale(locale.LC_ALL), "tr_TR.UTF-8")


class Documents(unittest.TestCase):
    def test_text_is_right_whatever_it_declares(self):
        starts = ["", "\ufeff", *(f"<?xml version='1.0' encoding='{name}'?>" for name in (
            "ISO-8859-1", "UTF-16", "US-ASCII", "Shift_JIS", "IBM037", "unknown"))]
        for encoding in (None, "latin1"):
            stage = Stage.from_table({"é😀": "Łódź"}, "//k", input_encoding=encoding)
            for start, root in ((start, root) for start in starts for root in ("d", "rss")):
                with self.subTest(encoding=encoding, start=start, root=root):
                    text = f"{start}<{root}>\r\n<k>é😀</k></{root}>"
                    self.assertEqual(stage.enrich(text), text.replace("<k>", '<k value="Łódź">'))
            page = "<!doctype html><meta charset=windows-1251><k>é😀</k>"
            self.assertEqual(stage.enrich(page, content_type="text/html; charset=koi8-r"),
                             page.replace("<k>", '<k value="Łódź">'))
        self.assertRaises(UnicodeEncodeError, stage.enrich, "<k>\udce9</k>")
        self.assertRaises(TypeError, stage.enrich, "<k/>", encoding="latin1")
        self.assertRaises(xmlenrich.DocumentError, stage.enrich, "")

    def test_facts_are_of_one_document(self):
        stage = trees()
        for facts in ({"format": "html"}, {"content_type": "text/html"}, {"path": Path("a.html")}):
            self.assertEqual(stage.enrich("<K>7", **facts), '<K name="Oak">7')
            self.assertRaises(xmlenrich.DocumentError, stage.enrich, "<K>7")
        self.assertEqual(stage.enrich(b"<k>8<!--\xe9--></k>", encoding="latin1"),
                         b'<k name="Fr\xeane">8<!--\xe9--></k>')
        self.assertRaisesRegex(xmlenrich.DocumentError, "^a.xml:1", stage.enrich, "<k>",
                               path="a.xml")
        self.assertRaises(xmlenrich.ConfigError, stage.enrich, "<k/>", format="pdf")
        stage = Stage.from_table({"http://a.example/": "A"}, "/d", key="site=$url")
        self.assertEqual(stage.enrich("<d/>", url="http://a.example/"), '<d value="A"/>')


class Tables(InFolder):
    def test_a_file(self):
        self.assertEqual(Stage.from_table("trees.csv", "//k").enrich("<k>7</k>"),
                         '<k name="Oak" leaf="lobed">7</k>')
        stage = Stage.from_table(Path("trees.csv"), ["//a", "//b"], key="name=@n",
                                 values={"id": "n-id"}, templates={"t": "{id}!"}, where="id<8",
                                 defaults={"n-id": 0}, settings={"ignoreCase": True})
        self.assertEqual(stage.enrich("<a n='OAK'><b n='Frêne'/></a>"),
                         """<a n-id="7" t="7!" n='OAK'><b n-id="0" n='Frêne'/></a>""")
        self.assertEqual(Stage.from_table("trees.csv", header=False).get("id")["column2"], "name")
        self.assertEqual(Stage.from_table("trees.csv", values="leaf=l,name").get(7),
                         {"l": "lobed", "name": "Oak"})
        Path("trees.xml").write_text("<t><r id='7' name='Oak'/></t>")
        self.assertEqual(Stage.from_table("trees.xml", row_element="//r").get(7), {"name": "Oak"})
        self.assertRaises(TableError, Stage.from_table, "absent.csv")
        self.assertRaises(xmlenrich.ConfigError, Stage.from_table, TREES, query="select 1")

    def test_forms_of_rows(self):
        tree = collections.namedtuple("Tree", "id name")
        database = sqlite3.connect(":memory:")
        self.addCleanup(database.close)
        database.row_factory = sqlite3.Row
        rows = [{"id": 7, "name": "Oak"}]
        for make in [lambda: rows, lambda: iter(rows), lambda: [tree(7, "Oak")],
                     lambda: [dataclasses.make_dataclass("Tree", ["id", "name"])(7, "Oak")],
                     lambda: database.execute("select 7 as id, 'Oak' as name"),
                     lambda: {6: None, 7: {"name": "Oak"}}, lambda: rows.copy,
                     lambda: {7: {"name": "Oak"}}.copy]:
            for stage in Stage.from_table(make()), Stage(lookup(rows=""), rows={"trees": make()}):
                stage.reload()
                self.assertEqual([stage.get(7), copy_of(stage).get(7)], [{"name": "Oak"}] * 2)

    def test_a_function_of_named_rows_loses_none(self):
        tree = collections.namedtuple("Tree", "id name")
        self.assertEqual(Stage.from_table(lambda: [tree(7.0, "Oak")]).get(7), {"name": "Oak"})
        stage = Stage(lookup(rows=""), rows={"trees": lambda: [tree("a", "b"), tree(7, "Oak")]})
        self.assertEqual(stage.get(7), {"b": "Oak"})

    def test_a_stage_without_an_element_takes_no_document(self):
        stage = Stage.from_table("trees.csv")
        for enrich, *arguments in [(stage.enrich, "<k/>"), (stage.enrich_file, "a", "b"),
                                   (stage.enrich_stream, io.BytesIO(), io.BytesIO())]:
            self.assertRaisesRegex(xmlenrich.ConfigError, "element", enrich, *arguments)
        stage = Stage.from_table(TREES, settings={"targetElement": "//k"})
        self.assertEqual(stage.enrich("<d><k>7</k></d>"), '<d><k value="Oak">7</k></d>')

    def test_a_key_is_found_as_in_a_file(self):
        for label, key in [("a=b", "a=b"), ("dc:date", "dc:date"), ("ID", "id"), ("#id", "id"),
                           ("id", ":number")]:
            stage = Stage.from_table([{label: 7, "v": 1}], key=key, values="v")
            self.assertEqual(stage.get(7), {"v": "1"})
        self.assertEqual(Stage.from_table({1: {"ID": 7, "v": 1}}, key="id").get(7), {"v": "1"})
        self.assertEqual(Stage.from_table(TREES, key="dc:id").get(7), {"value": "Oak"})
        self.assertEqual(Stage.from_table({6: math.nan, 7: {"v": 1}}).get(7), {"v": "1"})

    def test_dicts(self):
        self.assertEqual(Stage.from_table(TREES).get(7), {"value": "Oak"})
        for key in "id", "id:number=@n":
            stage = Stage.from_table({1: {"id": 7, "a": 2.0}}, key=key, where={"a": 2.0})
            self.assertEqual(stage.get(7), {"a": "2"})
        stage = Stage.from_table({("a", 7): 1}, "//k", key=["shop=@s", "id"])
        self.assertEqual(stage.enrich("<k s='a'>7</k>"), """<k value="1" s='a'>7</k>""")
        stage = Stage.from_table([{"id": 7, "a": 1}, {"b": 2, "id": 8}])
        self.assertEqual([stage.get(7), stage.get(8)], [{"a": "1", "b": ""}, {"a": "", "b": "2"}])
        for empty in [], {}:
            with self.assertLogs("xmlenrich"):
                self.assertIsNone(Stage.from_table(empty, key="id", values=["a", "b"]).get(7))

    def test_what_is_ambiguous_is_refused(self):
        for table in {"id": [7], "name": ["Oak"]}, list(TREES.items()), [7], 7, {7: {}, 8: "Ash"}:
            self.assertRaises(TypeError, Stage.from_table, table)
        for table in [{"id": 7, 1: "a", "1": "b"}], {("a", 7): 1}, {7: 1, ("a", 7): 1}:
            self.assertRaises(TableError, Stage.from_table, table)

    def test_cells(self):
        noon = datetime.datetime(2024, 2, 29, 12)
        for value, text in [
                (7.0, "7"), (-0.0, "0"), (0.1, "0.1"), (1e-7, "0.0000001"), (math.inf, "INF"),
                (2.0 ** 53 - 1, "9007199254740991"), (10 ** 30 + 1, "1" + "0" * 29 + "1"),
                (Decimal("1.50"), "1.50"), (Decimal("1E+3"), "1000"), (True, "true"),
                (noon, "2024-02-29T12:00:00"), (noon.date(), "2024-02-29"), (b"a", "a"),
                (noon.time(), "12:00:00"), (enum.Enum("Leaf", {"A": "a"}).A, "a"), ("nan", "nan")]:
            self.assertEqual(Stage.from_table({value: value}).get(text), {"value": text})
            self.assertEqual(Stage.from_table({text: 1}).get(value), {"value": "1"})
        for value in None, math.nan, Decimal("sNaN"):
            self.assertEqual(Stage.from_table({7: value}).get(7), {"value": ""})
        for value in "a\0b", "\udce9", b"\xe9", 2.0 ** 53, [1], {1}, object():
            rows = [{"id": 6, "a": 1, "bad": 1}, {"id": 7, "a": 1, "bad": value}]
            self.assertRaisesRegex(TableError, "row 2 of the column 'bad'", Stage.from_table, rows)
            self.assertEqual(Stage.from_table(rows, values=["a"]).get(7), {"a": "1"})

    def test_every_column_that_is_used_is_read(self):
        rows = [{"x": 0, "ID": 7, "a, b": 1, "c=d": 2, "Stock": 3, "size": 4, "last": 5}]
        stage = Stage.from_table(rows, key="id", where={"stock": 3}, templates={"t": "{size}"},
                                 values={"a, b": "a", "c=d": "c", "last": "z"})
        self.assertEqual(stage.get(7), {"a": "1", "c": "2", "z": "5", "t": "4"})
        self.assertRaises(xmlenrich.ConfigError, Stage.from_table, rows, values=["a, b"])

    def test_a_function_of_sequences_is_spelt_by_str(self):
        stage = Stage.from_table(lambda: [("id", "a", "b"), (7.0, True, math.nan)])
        self.assertEqual(stage.get(7.0), {"a": "True", "b": ""})

    def test_reload_reads_the_data_again(self):
        table = dict(TREES)
        stage = Stage.from_table(table)
        table[7] = "Ash"
        self.assertEqual([stage.get(7), copy_of(stage).get(7)], [{"value": "Oak"}] * 2)
        stage.reload()
        self.assertEqual([stage.get(7), copy_of(stage).get(7)], [{"value": "Ash"}] * 2)


@unittest.skipUnless(pandas, "Debian's Python runs these")
class DataFrames(InFolder):
    def cells(self, column):
        frame = pandas.DataFrame({"id": range(len(column)), "a": column})
        stage = Stage.from_table(frame)
        return [stage.get(i)["a"] for i in range(len(column))]

    def test_a_key_that_nan_made_float(self):
        frame = pandas.read_csv(io.StringIO("id,name\n7,Oak\n,Elm\n8,\n"))
        with self.assertLogs("xmlenrich"):
            stages = [Stage.from_table(frame, "//k"), Stage.from_table(frame.to_dict("records")),
                      Stage(lookup(rows=""), rows={"trees": frame}),
                      Stage(lookup(rows=""), rows={"trees": lambda: frame})]
        for stage in stages:
            self.assertEqual([stage.get("7"), stage.get(frame.id[2])],
                             [{"name": "Oak"}, {"name": ""}])

    def test_types(self):
        big, day = 2 ** 63 - 1, "2024-02-29"
        for values, dtype, text in [
                ([big], "Int64", str(big)), ([big], "category", str(big)), ([True], None, "true"),
                ([True], "boolean", "true"), ([0.1], "float32", "0.1"), ([0.1], "Float32", "0.1"),
                (["a"], "string", "a"), ([day], "datetime64[ns]", day),
                ([f"{day} 12:00"], "datetime64[ns]", f"{day}T12:00:00"),
                ([pandas.Timestamp(day, tz="UTC")], None, f"{day}T00:00:00+00:00"),
                ([numpy.float32(7)], object, "7"), ([numpy.True_], object, "true"),
                ([numpy.uint64(big)], object, str(big)), ([Decimal("0.10")], object, "0.10")]:
            with self.subTest(values=values, dtype=dtype):
                self.assertEqual(self.cells(pandas.Series(values + [None], dtype=dtype)),
                                 [text, ""])
        missing = [pandas.NA, pandas.NaT, numpy.datetime64("NaT", "s"), numpy.float32("nan")]
        self.assertEqual(self.cells(pandas.Series(missing, dtype=object)), [""] * 4)
        self.assertRaisesRegex(TableError, "Int64", self.cells, [big, None])
        self.assertRaises(TableError, self.cells, pandas.Series([2 ** 24 + 1], dtype="float32"))
        frame = pandas.DataFrame({"id": [big], "day": pandas.to_datetime([day]), "a": [0.5]})
        self.assertEqual(Stage.from_table(frame).get(big), {"day": day, "a": "0.5"})
        self.assertTrue(Stage.from_table(frame, key="day").get(frame.day[0]))

    def test_where_finds_a_midnight_however_its_column_is_spelt(self):
        for other in "2024-03-01 00:00", "2024-02-29 12:00":
            frame = pandas.DataFrame({"id": [7, 8],
                                      "day": pandas.to_datetime(["2024-02-29 00:00", other])})
            stage = Stage.from_table(frame, where={"day": frame.day[0]})
            self.assertEqual([bool(stage.get(7)), stage.get(8)], [True, None])

    def test_indexes(self):
        frame = pandas.read_csv("trees.csv")[["id", "name"]]
        for table in [frame[frame.id > 0][::-1], frame.set_index("id"), frame.set_index("id").name,
                      frame[["name", "id"]].set_index("id", drop=False),
                      pandas.DataFrame({"name": ["Oak"]}, index=["7"]),
                      pandas.Series(TREES, name="name")]:
            self.assertEqual(Stage.from_table(table).get(7), {"name": "Oak"})
        numbered = pandas.DataFrame({"name": ["Oak"]}, index=[7])
        self.assertEqual(Stage.from_table(numbered, key="index").get(7), {"name": "Oak"})
        self.assertRaises(TypeError, Stage.from_table, {"id": frame.id, "name": frame.name})
        table = frame.assign(a=1).set_index(["id", "name"])
        self.assertEqual(Stage.from_table(table, key=["id=@i", "name"]).get(7, "Oak"), {"a": "1"})

    def test_labels(self):
        frame = pandas.DataFrame([[0, 7, "Oak"]])
        self.assertEqual(Stage.from_table(frame, key=1, values={2: "a"}).get(7), {"a": "Oak"})
        self.assertEqual(Stage.from_table(frame, key=0, values={1: "a"}).get(0), {"a": "7"})
        frame.columns = pandas.MultiIndex.from_tuples([("id", ""), ("a", "min"), ("a", "max")])
        self.assertEqual(Stage.from_table(frame).get(0), {"a.min": "7", "a.max": "Oak"})
        self.assertEqual(Stage.from_table(frame, values=[("a", "min")]).get(0), {"a.min": "7"})
        frame.columns = ["id", "a", "a"]
        self.assertRaisesRegex(TableError, "2 columns", Stage.from_table, frame, values="a")

    def test_the_manual(self):
        for name in ("config", "fixtures"):
            shutil.copytree(ROOT / name, name)
        page = (ROOT / "docs/python.md").read_text("utf-8").replace("\n```", "\n\n```")
        examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0)
        self.assertEqual(doctest.DocTestRunner().run(examples).failed, 0)


class WithoutPandas(unittest.TestCase):
    @unittest.skipIf(pandas, "this Python runs them")
    def test_data_frames_in_debians_python(self):
        subprocess.run([DEBIAN_PYTHON, "-c", "import pandas"], check=True)
        subprocess.run([DEBIAN_PYTHON, __file__, "DataFrames"], check=True)

    def test_pandas_is_not_imported(self):
        subprocess.run([sys.executable, "-c", "import sys, xmlenrich\n"
                        "xmlenrich.Stage.from_table([{'a': 1.5, 'b': None}])\n"
                        "assert not {'pandas', 'numpy'} & set(sys.modules)"], check=True)


class Trickle:
    """A file object that cannot seek, and moves a few bytes or characters at a time."""

    def __init__(self, data):
        self.data = data

    def read(self, size):
        piece, self.data = self.data[:3], self.data[3:]
        return piece

    def write(self, data):
        self.data += data[:2]
        return len(data[:2])


# Prints by how many MiB the process grows while 200 MB go through it.
LARGE_STREAM = """
import itertools, resource, types, xmlenrich
stage = xmlenrich.Stage.from_table({7: "Oak"}, "//k")
def peak(count):
    pieces = itertools.chain(["<d>"], ["<r><k>7</k>%s</r>" % ("a" * 985) * 50] * count, ["</d>"])
    stage.enrich_stream(types.SimpleNamespace(read=lambda size: next(pieces, "")),
                        types.SimpleNamespace(write=len))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
print(-peak(100) + peak(4000))
"""


class Streams(unittest.TestCase):
    def test_short_reads_and_writes(self):
        text = "<?xml version='1.0' encoding='UTF-16'?><d>😀<k>8</k><k>9</k></d>"
        for document in text, text.encode("utf-16"):
            target, misses = Trickle(document[:0]), []
            trees().enrich_stream(Trickle(document), target, misses=misses)
            self.assertEqual((target.data, len(misses)), (trees().enrich(document), 1))

    def test_a_writer_that_returns_nothing(self):
        pieces, text = [], "<d>" + "é😀<k>8</k>" * 50000 + "</d>"
        trees().enrich_stream(io.StringIO(text), mock.Mock(write=pieces.append))
        self.assertEqual("".join(pieces), text.replace("<k>", '<k name="Frêne">'))

    def test_an_exception_comes_out_as_itself(self):
        stage = trees()
        for error in OSError("full"), KeyboardInterrupt(), StopIteration():
            for source, target in [
                    (mock.Mock(read=mock.Mock(side_effect=[b"<d>", error])), io.BytesIO()),
                    (io.BytesIO(b"<d/>"), mock.Mock(write=mock.Mock(side_effect=error)))]:
                with self.assertRaises(type(error)) as caught:
                    stage.enrich_stream(source, target)
                self.assertIs(caught.exception, error)
        self.assertRaises(TypeError, stage.enrich_stream, io.StringIO("<d/>"), io.BytesIO())

    def test_a_file_that_would_block_loses_nothing(self):
        reading, writing = os.pipe2(os.O_NONBLOCK)
        with open(reading, "rb", 0) as source, open(writing, "wb", 0) as target:
            self.assertRaises(BlockingIOError, trees().enrich_stream, source, io.BytesIO())
            self.assertRaises(BlockingIOError, trees().enrich_stream,
                              io.BytesIO(b"<d>" + b"<e/>" * 2 ** 20 + b"</d>"), target)

    def test_a_failed_document_is_not_ended(self):
        target = io.BytesIO()
        self.assertRaises(xmlenrich.DocumentError, trees().enrich_stream,
                          Trickle(b"<d><k>7</k></d><d/>"), target)
        self.assertNotIn(b"</d>", target.getvalue())

    def test_memory_is_flat(self):
        self.assertLess(int(subprocess.check_output([sys.executable, "-c", LARGE_STREAM])), 10)


class Files(InFolder):
    def setUp(self):
        super().setUp()
        os.makedirs("in/sub")
        Path("in/a.xml").write_text("<k>7</k>")
        Path("in/sub/b.xml.gz").write_bytes(gzip.compress(b"<k>7</k>"))
        with zipfile.ZipFile("in/c.zip", "w") as archive:
            archive.writestr("c.xml", "<k>7</k>")

    def test_files_folders_and_containers(self):
        stage, done = trees(), b'<k name="Oak">7</k>'
        stage.enrich_file(Path("in/a.xml"), "a.xml.gz", hits="hits.jsonl")
        self.assertEqual(gzip.decompress(Path("a.xml.gz").read_bytes()), done)
        self.assertIn("Oak", Path("hits.jsonl").read_text())
        self.assertEqual(stage.enrich_file("in", "out", jobs=2)["documents"], 3)
        self.assertEqual(gzip.decompress(Path("out/sub/b.xml.gz").read_bytes()), done)
        with zipfile.ZipFile("out/c.zip") as archive:
            self.assertEqual(archive.read("c.xml"), done)
        for given, folder in (Path("in").glob("*.xml"), "list"), ("in/a.xml", "one/"):
            stage.enrich_file(given, folder)
            self.assertEqual(files_in(folder), ["a.xml"])
        self.assertEqual(stage.enrich_file([], "none")["documents"], 0)
        stage.enrich_file("in", in_place=True, include="a.*")
        self.assertEqual(Path("in/a.xml").read_bytes(), done)

    def test_streams_of_documents_go_to_one_file(self):
        trees().enrich_file(["in/a.xml", "in/sub/b.xml.gz"], "all", documents="lines")
        self.assertEqual(Path("all").read_text().count("Oak"), 2)

    def test_no_failure_is_lost(self):
        Path("in/0.xml").write_text("<k>\n</j>")
        with zipfile.ZipFile("in/d.zip", "w") as archive:
            archive.writestr("bad.xml", "<k>")
        for jobs in 1, 2:
            with self.assertRaisesRegex(xmlenrich.BatchError, "^in/0.xml:2:.*1 more") as caught:
                trees().enrich_file("in", f"out{jobs}", jobs=jobs)
            error = copy_of(caught.exception)
            self.assertEqual([type(failure) for failure in error.failures],
                             [xmlenrich.DocumentError] * 2)
            self.assertIn("bad.xml", error.failures[1].file)
            self.assertEqual(error.report["documents"], 5)
            self.assertIn("a.xml", files_in(f"out{jobs}"))

    def test_other_errors(self):
        stage = trees()
        self.assertRaises(TypeError, stage.enrich_file, "in")
        self.assertRaises(xmlenrich.Error, stage.enrich_file, "absent.xml", "out.xml")
        self.assertRaises(xmlenrich.OutputError, stage.enrich_file, "in/a.xml", "/dev/full")
        self.assertRaises(xmlenrich.ConfigError, Stage.from_table("trees.csv", "//k").enrich_file,
                          "in/a.xml", "trees.csv")

    def test_an_interrupt_stops_the_work_and_leaves_no_part(self):
        os.mkfifo("endless.xml")
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))

        def feed(keeps_writing):
            with open("endless.xml", "wb", 0) as pipe:
                pipe.write(b"<d>" + b"<k>7</k>" * 50000)
                time.sleep(0.1)  # so that the batch is most likely waiting for more
                os.kill(os.getpid(), signal.SIGINT)
                try:
                    while not stopped.wait(0.001):
                        pipe.write(b"<k>7</k>" * keeps_writing)
                except BrokenPipeError:
                    pass
        stage = trees()
        for keeps_writing in True, False:
            stopped = threading.Event()
            feeder = threading.Thread(target=feed, args=[keeps_writing], daemon=True)
            feeder.start()
            self.assertRaises(KeyboardInterrupt, stage.enrich_file, ["in/a.xml", "endless.xml"],
                              "out")
            stopped.set()
            feeder.join()
            while not keeps_writing and len(files_in("out")) > 1:  # the pipe's end wakes the batch
                time.sleep(0.01)
            self.assertEqual(files_in("out"), ["a.xml"])
        self.assertEqual(stage.enrich_file("in", "out")["documents"], 3)


LOADS = []


def counted_rows():
    LOADS.append(os.getpid())
    return {7: LOADS.count(os.getpid())}


def is_shared(stage):
    """Whether a new copy of the stage uses the tables of an earlier one."""
    copy = copy_of(stage)
    copy.enrich("<k>7</k>")
    return copy.statistics()["documents"] > 1


class Pickling(InFolder):
    FILE = "<fileName>trees.csv</fileName><hasColumnLabels>true</hasColumnLabels>"

    def test_workers_in_another_folder(self):
        os.mkdir("config")
        Path("config/a.xml").write_text(lookup(rows=self.FILE.replace("trees", "../${TABLE}")))
        with sqlite3.connect("trees.db") as database:
            database.execute("create table t as select 7 as id, 'Oak' as name")
        database.close()
        with mock.patch.dict(os.environ, TABLE="trees"):
            stages = [Stage("config/a.xml"), Stage(lookup(rows=self.FILE)), trees(),
                      Stage(lookup(rows=self.FILE.replace("trees", "../trees")), home="config"),
                      Stage.from_table("trees.csv", "//k"), Stage("config/a.xml", lookup()),
                      Stage.from_table("trees.db", "//k", query="select * from t")]
        for method in "fork", "spawn":
            with multiprocessing.get_context(method).Pool(2, os.chdir, ["/"]) as pool:
                for stage in stages:
                    self.assertEqual(pool.map(stage.enrich, ["<k>7</k>"] * 4),
                                     [stage.enrich("<k>7</k>")] * 4)
                self.assertEqual(pool.map(Stage.from_table(counted_rows).get, [7] * 20, 1),
                                 [{"value": "1"}] * 20)
                self.assertRaises(xmlenrich.DocumentError, pool.apply, stage.enrich, ["<k>"])
                os.rename("trees.csv", "away")
                self.assertRaises(TableError, pool.apply, stages[0].get, [7])
                os.rename("away", "trees.csv")

    def test_a_copy_is_never_older_than_its_file_or_its_original(self):
        stage = Stage.from_table("trees.csv", "//k", values="name")
        pickled = pickle.dumps(stage)
        self.assertEqual([is_shared(stage), is_shared(stage)], [False, True])
        Path("trees.csv").write_text("id,name\n7,Ash\n")
        self.assertEqual(pickle.loads(pickled).get(7), {"name": "Ash"})
        Path("trees.csv").write_text('id,name\n7,"Elm\n')
        for _ in range(2):
            self.assertRaises(TableError, pickle.loads(pickled).get, 7)
        stage = Stage.from_table(counted_rows)
        self.assertEqual(copy_of(stage).get(7), copy_of(stage).get(7))
        stage.reload()
        self.assertGreater(int(copy_of(stage).get(7)["value"]), int(stage.get(7)["value"]))

    def test_a_file_whose_name_is_not_utf8_is_not_stale(self):
        path = Path(os.fsdecode(b"\xe9.csv"))
        path.write_text("id,name\n7,Oak\n")
        stage = Stage.from_table(path)
        self.assertEqual(copy_of(stage).get(7), {"name": "Oak"})
        path.write_text("id,name\n7,Alder\n")
        self.assertEqual(copy_of(stage).get(7), {"name": "Alder"})

    def test_few_stages_are_kept(self):
        stages = [Stage.from_table({7: f"tree {i}"}, "//k") for i in range(9)]
        self.assertEqual([is_shared(stage) for stage in stages], [False] * 9)
        self.assertEqual([is_shared(stage) for stage in stages[::-1]], [True] * 8 + [False])

    def test_closing_a_copy_leaves_the_others(self):
        stage = trees()
        with copy_of(stage) as one, copy_of(one) as other:
            self.assertEqual(one.get(7), other.get(7))
        self.assertEqual(copy_of(stage).get(7), {"name": "Oak"})
        self.assertRaisesRegex(ValueError, "closed", pickle.dumps, one)

    def test_what_a_copy_cannot_repeat_is_an_error(self):
        os.mkdir("config")
        Path("config/a.xml").write_text(lookup(), "utf-8")
        stage, mixed = Stage("config/a.xml"), Stage("config/a.xml", lookup(rows=self.FILE))
        shutil.copy("trees.csv", "config")
        os.chdir("config")
        self.assertRaisesRegex(xmlenrich.ConfigError, "home", copy_of(mixed).get, 7)
        Path("a.xml").write_text(lookup("<ignoreCase>true</ignoreCase>"), "utf-8")
        self.assertRaisesRegex(xmlenrich.ConfigError, "changed", copy_of(stage).get, 7)
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        os.write(writing, b"id,name\n7,Oak\n")
        os.close(writing)
        self.assertRaises(pickle.PicklingError, pickle.dumps,
                          Stage.from_table(f"/dev/fd/{reading}"))


if __name__ == "__main__":
    unittest.main()
