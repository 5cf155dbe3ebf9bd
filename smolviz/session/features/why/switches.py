"""Switching parts of the model off, and on again."""

from smolviz.sampling.parts import Part, parse_parts, spell_parts
from smolviz.session.session import Session


class Switches:
    """Steps made with a part off are a branch of their own, which restoring it leaves."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def off(self) -> list[Part]:
        return parse_parts(self._session.settings.off)

    def toggle(self, part: Part) -> None:
        self._use(set(self.off) ^ {part})

    def restore(self) -> None:
        self._use(set())

    def _use(self, parts: set[Part]) -> None:
        session, restored = self._session, set(self.off) - parts
        session.notices.clear("off")
        session.change_settings(off=spell_parts(parts))
        for step in session.history.steps if restored else ():
            if restored.intersection(parse_parts(step.pick.settings.off)):
                session.go_to(step.parent)
                text = "The steps made with it switched off are kept under Branches."
                session.notices.replace("off", text, "confirmation")
                return
