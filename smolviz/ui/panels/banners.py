"""Messages that wait for an answer without blocking anything."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QProgressBar

from smolviz.formatting import file_size
from smolviz.model.files.catalog import CATALOG
from smolviz.model.files.names import title_of
from smolviz.session.events import Change
from smolviz.session.loading.slot import ModelSlot
from smolviz.session.notices import Notice
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, framed, row
from smolviz.ui.widgets.text import described, label


class Banner:
    """One message with its buttons."""

    def __init__(self, theme: Theme, style: str, buttons: Sequence[Button]) -> None:
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.meter = described(QProgressBar(textVisible=False), "Progress", "How much is done.")
        self.meter.setFixedWidth(theme.px(160))
        self.meter.setRange(0, 1000)
        parts = row(theme, (self.text, 1), self.meter, *buttons, margins=(14, 5, 6, 5))
        self.frame = framed(parts, style)
        self.meter.hide()

    def say(self, text: str) -> None:
        self.text.setText(text[:1000])
        self.frame.setVisible(bool(text))


class ModelBanners:
    """A slot's download, and why its model did not load."""

    def __init__(
        self,
        theme: Theme,
        slot: ModelSlot,
        choose: Callable[[str], object],
        while_loading: Sequence[Button] = (),
        after_failure: Sequence[Button] = (),
    ) -> None:
        self._slot = slot
        cancel = Button("Cancel", "Stop getting this model.", slot.cancel)
        self._retry = Button("Retry", "Get this model, from huggingface.co if need be.", slot.retry)
        self._choose = Button("Choose one ▾", "Load one of the models that are there.")
        self._choose.setMenu(menu := QMenu(self._choose))

        def list_choices() -> None:
            menu.clear()
            for name in slot.failure.choices if slot.failure else ():
                menu.addAction(title_of(name).replace("&", "&&"), partial(choose, name))

        menu.aboutToShow.connect(list_choices)
        self.loading = Banner(theme, "info", [*while_loading, cancel])
        self.failure = Banner(theme, "problem", [self._retry, self._choose, *after_failure])

    def redraw(self, more: str = "") -> None:
        loading, failure = self._slot.loading, self._slot.failure
        text = ""
        if loading and loading.is_slow:
            activity, done, total, _ = loading.progress
            text = f"{activity}: {title_of(loading.name)}"
            if activity == "Downloading" and total:
                text = (
                    f"Downloading {title_of(loading.name)}, only this once: {file_size(done)} of "
                    f"{file_size(total)}"
                )
            self.loading.meter.setVisible(bool(total))
            self.loading.meter.setValue(1000 * done // max(1, total))
        self.loading.say(text)
        self.failure.say(f"{failure.message} {more}" if failure else "")
        if failure:
            self._retry.setVisible(not failure.choices)
            self._choose.setVisible(bool(failure.choices))
            entry = CATALOG.get(failure.name)
            size = f" ({file_size(entry.download_bytes)})" if entry else ""
            self._retry.say(f"Get it{size}" if failure.needs_download else "Retry")


class Banners(Panel):
    """The main model's banners, and one for each notice that needs an answer."""

    follows = Change.LOADING | Change.MODEL | Change.NOTICE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, session = self.theme, self.session
        tip = "A tiny built-in model that has read three books. It needs no download."
        self._toys = [
            Button(text, tip, session.use_toy) for text in ("Try the toy meanwhile", "Use the toy")
        ]
        self._carry_on = Button(
            "", "Carry on with the model that is loaded.", session.keep_loaded_model
        )
        self._models = ModelBanners(
            theme,
            session.models,
            session.switch_model,
            self._toys[:1],
            [self._toys[1], self._carry_on],
        )
        self._notices: dict[Notice, Banner] = {}
        models = self._models.loading, self._models.failure
        self._column = column(theme, *(banner.frame for banner in models))
        self.setLayout(self._column)

    def _show_notices(self) -> None:
        notices = self.session.notices
        for notice in self._notices.keys() - notices.showing:
            frame = self._notices.pop(notice).frame
            frame.hide()
            frame.deleteLater()
        for notice in notices.showing:
            if notice.is_banner and notice not in self._notices:
                if notice.kind == "alarm":
                    button = Button.of(self.context.actions["save_as"], "Save as…")
                else:
                    button = Button("OK", "Hide this message.", partial(notices.dismiss, notice))
                style = "info" if notice.kind == "caveat" else "problem"
                banner = self._notices[notice] = Banner(self.theme, style, [button])
                self._column.addWidget(banner.frame)
                banner.say(notice.text)

    def redraw(self) -> None:
        session = self.session
        read_only = session.history.context and not session.predictor
        self._models.redraw("You can still read and export this text." if read_only else "")
        for button in self._toys:
            button.setVisible(session.model is None)
        self._carry_on.setVisible(session.model is not None)
        if session.model:
            self._carry_on.say(
                f"Use the prompt with {session.model.title}"[:60] if read_only else "OK"
            )
        self._show_notices()
        banners = self._models.loading, self._models.failure, *self._notices.values()
        is_any = any(not banner.frame.isHidden() for banner in banners)
        self._column.setContentsMargins(0, 0, 0, self.theme.px(8) * is_any)
