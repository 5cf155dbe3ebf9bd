"""Adding samplers, and trading settings with other programs."""

from functools import partial

from msgspec import structs

from smolviz.errors import SmolvizError
from smolviz.sampling.filters.bias import LIMITS, parse_bias, spell_bias
from smolviz.sampling.filters.table import Program
from smolviz.sampling.programs.pasted import Pasted, read_settings, recommended
from smolviz.sampling.programs.presets import preset
from smolviz.sampling.programs.recipes import FORMS, inexpressible
from smolviz.sampling.settings import Settings
from smolviz.session.events import Change
from smolviz.session.session import Session

NUDGE = 2
_SUBJECT = "settings"
_OFF = Settings()
_WITH = {"xtc_probability": "xtc_threshold"}
_COPIED = "copied settings"


class Samplers:
    """What the Sampling pane's menus do."""

    def __init__(self, session: Session) -> None:
        self._session = session
        session.listen(Change.SETTINGS, partial(session.notices.clear, _COPIED))

    def is_added(self, key: str) -> bool:
        """One that is on is never out of sight."""
        session = self._session
        is_on = getattr(session.settings, key) != getattr(_OFF, key)
        return (
            is_on
            or key in session.view.samplers
            or any(self.is_added(main) for main, own in _WITH.items() if own == key)
        )

    def use(self, key: str, value: object) -> None:
        """Its control must stay when it is moved back to off."""
        if key not in (added := self._session.view.samplers):
            self._session.change_view(samplers=(*added, key))
        self._session.change_settings(**{key: value})

    def toggle(self, key: str) -> None:
        if not self.is_added(key):
            self.use(key, getattr(_OFF, key))
            return
        keys = {key, _WITH.get(key, key)}
        self._session.change_settings(**{each: getattr(_OFF, each) for each in keys})
        self._session.change_view(
            samplers=tuple(each for each in self._session.view.samplers if each not in keys)
        )

    def bias(self, token: int, value: float) -> None:
        value = value if abs(value) == float("inf") else min(max(value, LIMITS[0]), LIMITS[1])
        self.use("logit_bias", spell_bias({**self._session.settings.bias, token: value}))

    def boost_the_end(self) -> None:
        if (end := self._session.end_token) is not None:
            self.bias(end, max(0, self._session.settings.bias.get(end, 0)) + NUDGE)

    def use_bias(self, bias: str) -> None:
        highest, size = max(parse_bias(bias), default=0), self._session.vocabulary.size
        if highest >= size > 0:
            raise SmolvizError(f"There is no token {highest}: this model's ids end at {size - 1}.")
        self.use("logit_bias", bias)

    def copied(self, form: str) -> str:
        """The text for the clipboard. A notice names whatever it cannot carry."""
        session, write = self._session, FORMS[form].write
        text = write(session.settings, session.model.generation_config if session.model else ())
        if lacks := inexpressible(session.settings, form):
            said = f"Copied as {form}, which cannot express: {'; '.join(lacks)}."
            session.notices.replace(_COPIED, said, "caveat")
        else:
            session.notices.replace(_COPIED, f"Copied as {form}", "confirmation")
        return text

    def use_preset(self, program: Program) -> None:
        now = self._session.settings
        own = {key: getattr(now, key) for key in ("seed", "off", "logit_bias", "stop")}
        self._use(
            Pasted(structs.replace(preset(program), **own), program, []), f"Defaults of {program}"
        )

    def use_recommended(self) -> None:
        with self._session.notices.attempt(_SUBJECT):
            if not (model := self._session.model):
                raise SmolvizError("No model is loaded.")
            self._use(
                recommended(model.generation_config, self._session.settings),
                "The model's own settings",
            )

    def paste(self, text: str) -> None:
        with self._session.notices.attempt(_SUBJECT):
            found = read_settings(text, self._session.settings)
            self._use(found, f"Pasted, with {found.program}'s defaults for the rest")

    def _use(self, found: Pasted, source: str) -> None:
        self._session.use_settings(found.settings)
        text = f"{source}: {found.settings.describe()}"
        if found.unused:
            self._session.notices.replace(
                _SUBJECT, f"{text}. Not used: {', '.join(found.unused)[:300]}.", "caveat"
            )
        else:
            self._session.notices.replace(_SUBJECT, text, "confirmation")
