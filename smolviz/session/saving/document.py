"""One piece of work, with its autosave and its file. The disk's thread reads and writes it."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from msgspec.structs import replace

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write
from smolviz.session.history.tree import Step
from smolviz.session.saving.contents import Contents, PageSnapshot, Snapshot
from smolviz.session.saving.format import reader, schema, writer
from smolviz.session.saving.journal import Journal, journals
from smolviz.session.view import Tab, View

_SUMMARY_CHARACTERS = 200


class InUse(SmolvizError):
    """Another window has the autosave."""


def file_of(summary: schema.Summary) -> Path | None:
    if not summary.file:
        return None
    from urllib.request import url2pathname

    parts = urlsplit(summary.file)
    return Path(url2pathname(f"//{parts.netloc}" * bool(parts.netloc) + parts.path))


def digest_of(path: Path) -> str:
    """Empty if it cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


@dataclass(eq=False)
class Document:
    """Contents, and the autosave and file that keep them."""

    contents: Contents
    journal: Journal = field(default_factory=Journal)
    path: Path | None = None
    digest: str = ""  # of the file as this window last saw it
    baseline: Snapshot | None = None  # what that file holds or, with no file, how it began
    caveat: str = ""  # to tell the user, once
    has_other_version: bool = False  # Earlier work has unsaved changes to its file.
    edited: bool = False  # since the baseline, as of the last autosave
    lesson_autosave: str = ""  # of the lesson that it is set aside for

    # Opening

    @classmethod
    def new(cls, contents: Contents) -> Document:
        return cls(contents, baseline=Snapshot(contents))

    @classmethod
    def open(cls, path: Path, view: View) -> Document:
        contents, caveat, digest, _ = reader.read(path, view)
        if not digest:  # An autosave, which Save must not write over.
            return cls(contents, caveat=caveat)
        return cls(contents, Journal(), path.absolute(), digest, Snapshot(contents), caveat)

    @classmethod
    def recover(cls, journal: Journal, view: View) -> Document:
        try:
            if not journal.claim():
                raise InUse("That work is open in another window.")
            if (bookmark := journal.bookmark()) and (path := file_of(bookmark)):
                return cls._from_bookmark(journal, bookmark, path, view)
            return cls._from(journal, view)
        except (OSError, SmolvizError) as error:
            journal.release()
            if isinstance(error, OSError):
                raise SmolvizError(f"Cannot open {journal.path}: {error.strerror}.") from error
            raise

    @classmethod
    def _from(cls, journal: Journal, view: View) -> Document:
        contents, caveat, _, summary = reader.read(journal.path, view)
        document = cls(contents, journal)
        if summary:
            document.path, document.digest = file_of(summary), summary.file_digest
            document.lesson_autosave = summary.lesson_autosave
            document.edited = summary.unsaved or bool(caveat)
            document.baseline = None if document.edited else Snapshot(contents)
        if caveat:
            journal.release()
            document.journal = Journal()
            document.caveat = f"{caveat} The original stays under File > Earlier work."
        return document

    @classmethod
    def _from_bookmark(
        cls, journal: Journal, summary: schema.Summary, path: Path, view: View
    ) -> Document:
        try:
            document = cls.open(path, view)
        except SmolvizError:
            journal.delete()  # It holds nothing, and Open recent still lists the file.
            raise
        document.journal, document.lesson_autosave = journal, summary.lesson_autosave
        if document.digest == summary.file_digest:
            document._return_to(summary)
        return document

    def _return_to(self, summary: schema.Summary) -> None:
        self.contents.turn_to(summary.page)
        workspace = self.contents.workspace
        nodes = PageSnapshot(workspace).own_nodes
        if summary.place is not None and summary.place < len(nodes):
            if nodes[summary.place] is not workspace.history.node:
                workspace.selected = None
            workspace.history.stand_at(nodes[summary.place])
        if summary.tab in get_args(Tab):
            workspace.view = replace(workspace.view, tab=summary.tab)

    # Writing

    def snapshot(self) -> Snapshot:
        return Snapshot(self.contents)

    def save(self, snapshot: Snapshot, path: Path, *, overwrite: bool) -> None:
        if not overwrite and digest_of(path) not in (self.digest, ""):
            raise SmolvizError(
                f"{path.name} was changed by another window or program, so it was left alone. "
                "Use File > Save as to keep this work."
            )
        data = writer.encode(snapshot)
        if len(data) > schema.MOST_BYTES:
            raise SmolvizError(
                f"{path.name} would have {len(data):,} bytes, and a session can have at most "
                f"{schema.MOST_BYTES:,}. Delete some branches or runs."
            )
        with atomic_write(path) as file:
            file.write(data)
        self.path, self.digest, self.baseline = path, hashlib.sha256(data).hexdigest(), snapshot
        self.edited = False

    def autosave(self, snapshot: Snapshot) -> None:
        self.edited = self._differs(snapshot)
        self.journal.write(snapshot, self.summarise(snapshot, self.edited))

    def needs_autosave(self, snapshot: Snapshot) -> bool:
        """Whether there is work here that no file has. The file may have been written over."""
        return self._differs(snapshot) or bool(self.path and digest_of(self.path) != self.digest)

    def close(self, snapshot: Snapshot, *, resumable: bool) -> None:
        """Unsaved work stays as Earlier work. Of the rest there stays at most a way back to it."""
        try:
            summary = self.summarise(snapshot, self.needs_autosave(snapshot))
            if not (summary.unsaved or resumable):
                self.journal.delete()
            elif self.path and not summary.unsaved:
                self.journal.write_bookmark(replace(summary, text=""))
            else:
                self.journal.write(snapshot, summary, last=True)
            if resumable and not (self.path and summary.unsaved):
                _delete_older_ways_back(summary)
        finally:
            self.journal.release()

    def summarise(self, snapshot: Snapshot, unsaved: bool) -> schema.Summary:
        lesson, pages = snapshot.lesson, snapshot.pages.values()
        page = snapshot.pages[snapshot.page]
        # An example that is merely showing says less about the work than a prompt of one's own.
        own = [prompt for prompt in page.prompts if prompt not in page.stock]
        named = own[-1] if own and page.prompt in page.stock else page.prompt
        text = lesson.title if lesson else named.text
        return schema.Summary(
            text=text[:_SUMMARY_CHARACTERS] + "…" * (len(text) > _SUMMARY_CHARACTERS),
            prompts=sum(len(each.prompts) - len(each.experiments) for each in pages),
            steps=sum(isinstance(node, Step) for each in pages for node in each.nodes),
            runs=sum(len(states) for each in pages for states in each.experiments.values()),
            unsaved=unsaved,
            file=self.path.as_uri() if self.path else "",
            file_digest=self.digest,
            lesson_digest=lesson.digest if lesson else "",
            lesson_autosave=self.lesson_autosave,
            page=snapshot.page,
            place=None if page.current in page.stock else page.own_nodes.index(page.current),
            tab=page.state.view.tab,
        )

    def _differs(self, snapshot: Snapshot) -> bool:
        return self.baseline is None or snapshot.substance != self.baseline.substance


def _delete_older_ways_back(newest: schema.Summary) -> None:
    """Each quit leaves a bookmark or an empty autosave, and one for each file is enough."""
    for journal in journals():
        old = journal.summary()
        is_twin = old and (old.file, old.lesson_digest) == (newest.file, newest.lesson_digest)
        if old and is_twin and not old.unsaved and (not old.file or journal.bookmark()):
            with suppress(OSError), journal.borrowed():
                journal.delete()
