"""Files and folders, through a batch."""
from __future__ import annotations

import _thread
import json
from ctypes import string_at
from typing import Any

from . import _library as c
from ._callbacks import REPORT_CONTEXT, log_warnings, report_queuer
from ._calls import Pairs, call
from ._errors import BatchError, DocumentError, Error, exception_for

_LOG_SECONDS = 0.2
_CANCEL_SECONDS = 3


class _Worker:
    """Runs a batch on a thread of its own. Python handles a signal only outside the library, so the
    calling thread must be free to cancel. It uses _thread, because an interrupt can be lost in
    the threading module's code, or leave its locks in a wrong state."""

    def __init__(self, batch: object) -> None:
        self.batch, self.report = batch, c.Report()
        self.is_well: bool | None = None
        self._running, self._ended = _thread.allocate_lock(), _thread.allocate_lock()

    def _work(self) -> None:
        with self._running:
            self.is_well = c.batch_run(self.batch, self.report)
        self._ended.release()

    def run(self) -> None:
        self._ended.acquire()
        _thread.start_new_thread(self._work, ())
        while self.is_well is None:
            self._ended.acquire(timeout=_LOG_SECONDS)
            log_warnings()

    def cancel(self) -> None:
        """Waits until unfinished files are removed. A run that has yet to start will do nothing,
        and one that waits for a pipe is left to end when that wakes it."""
        c.batch_cancel(self.batch)
        if self._running.acquire(timeout=_CANCEL_SECONDS):
            self._running.release()


def run_batch(handle: object, settings: Pairs) -> dict[str, Any]:
    batch = call(c.batch_new, handle)
    reports: list[bytes] = []
    batch.stage, batch.on_failure = handle, report_queuer(reports)  # both must outlast the batch
    c.batch_on_failure(batch, batch.on_failure, REPORT_CONTEXT)
    for pair in settings:
        call(c.batch_set, batch, *pair)
    worker = _Worker(batch)
    try:
        worker.run()
    except BaseException:
        worker.cancel()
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
