"""Tests the Python binding, which must be on PYTHONPATH."""
import gc
import locale
import logging
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import xmlenrich
from xmlenrich import Stage

ROOT = Path(__file__).resolve().parents[2]


def lookup(elements="", rows="<rows>7,Oak\n8,Frêne</rows>"):
    return f"<component name='trees'>{rows}<targetElement>//k</targetElement>{elements}</component>"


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
        self.assertRaises(TypeError, stage.enrich, "<k>8</k>")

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


if __name__ == "__main__":
    unittest.main()
