"""Files and folders, through a batch."""
from __future__ import annotations

import json
import threading
from ctypes import string_at
from typing import Any

from . import _library as c
from ._callbacks import REPORT_CONTEXT, log_warnings, report_queuer
from ._calls import Pairs, call
from ._errors import BatchError, DocumentError, Error, exception_for

_LOG_SECONDS = 0.2


class _Worker(threading.Thread):
    """Runs a batch. Python handles a signal only on the main thread, and only outside the library,
    so the calling thread must be free to cancel."""

    def __init__(self, batch: object) -> None:
        super().__init__(name="xmlenrich", daemon=True)
        self.batch, self.report = batch, c.Report()
        self.is_well: bool | None = None
        # An interrupt can leave join() or an Event in a wrong state, but not a plain lock.
        self._ended = threading.Lock()
        self._ended.acquire()

    def run(self) -> None:
        self.is_well = c.batch_run(self.batch, self.report)
        self._ended.release()

    def wait(self) -> None:
        while self.is_well is None:
            self._ended.acquire(timeout=_LOG_SECONDS)
            log_warnings()


def run_batch(handle: object, settings: Pairs) -> dict[str, Any]:
    batch = call(c.batch_new, handle)
    reports: list[bytes] = []
    batch.stage, batch.on_failure = handle, report_queuer(reports)  # both must outlast the batch
    c.batch_on_failure(batch, batch.on_failure, REPORT_CONTEXT)
    for pair in settings:
        call(c.batch_set, batch, *pair)
    worker = _Worker(batch)
    try:
        worker.start()
        worker.wait()
    except BaseException:
        c.batch_cancel(batch)
        if worker.ident:
            worker.wait()
        raise
    log_warnings()
    if worker.is_well:
        return dict(json.loads(string_at(call(c.batch_report, batch))))
    failures = [exception_for(c.Report.from_buffer_copy(report)) for report in reports]
    failures = failures or [exception_for(worker.report)]
    of_documents = [failure for failure in failures if isinstance(failure, DocumentError)]
    error = next((failure for failure in failures if not isinstance(failure, DocumentError)), None)
    if error is None:
        first, more = of_documents[0], len(of_documents) - 1
        error = BatchError(first.message + (f" (and {more} more failed)" if more else ""),
                           first.file, first.line, first.column)
        error.report = json.loads(string_at(call(c.batch_report, batch)))
    if isinstance(error, Error):
        error.failures = [failure for failure in failures
                          if isinstance(failure, Error) and failure is not error]
    raise error
