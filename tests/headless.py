"""A window's session with no window, and a clock that only moves when told."""

import queue

from msgspec.structs import replace

from smolviz.session.workbench import Workbench


class Headless:
    def __init__(self, file=None, prompt=None, model=""):
        self._mail = queue.SimpleQueue()
        self._later = []
        self.bench = Workbench()
        self.session, self.documents = self.bench.session, self.bench.documents
        self.bench.mailbox.connect(self._post)
        self.bench.start(file, prompt, model)
        self.settle()

    def _post(self, callback, delay):
        (self._later.append if delay >= 1 else self._mail.put)(callback)

    def settle(self):
        while self.bench.busy or not self._mail.empty():
            self._mail.get(timeout=60)()

    def wait_a_second(self):
        due, self._later = self._later, []
        for callback in due:
            callback()
        self.settle()

    def step(self, times=1):
        self.bench.player.press(*[None] * times)
        self.settle()

    def quit(self):
        assert not self.bench.at_risk()
        self.bench.close()

    def kill(self):
        """Nothing more is written, and the system lets go of the locks."""
        self.session.worker.close(patience=5)
        self.bench.disk.close()
        for document in self.documents._open:
            document.journal.release()


def start_runs(bench, temperatures, each, length):
    groups = [replace(bench.session.settings, temperature=value) for value in temperatures]
    bench.runs.start(groups, each, length)
