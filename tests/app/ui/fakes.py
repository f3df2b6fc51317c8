"""A parser worker that is ready at once, and whose parsers err on request."""

from dataclasses import replace
from types import SimpleNamespace

from app.engine.sources import LoadState, ParserStatus
from nlu.matching.matcher import Matcher
from nlu.pcfg import PcfgParser
from nlu.registry import PARSERS


class FakeParserWorker:
    """Every parser is the PCFG, applied to `substitutions.get(text, text)`.

    `overrides[name]` holds fields that replace those of that parser's `Parse`.
    """

    def __init__(self, device, on_status):
        self.substitutions = {}
        self.overrides = {}
        self.confidence = 0.85
        self.reload_count = 0
        self.is_available = True
        self.loaded_names = []
        self.on_status = on_status
        self._parsers = {}

    def get_source(self, name, menu, **options):
        def parse(menu, lattices, context, **_):
            return self._parse(name, menu, lattices, context, options) if self.is_available else None

        if name not in self.loaded_names:
            self.loaded_names.append(name)
            self.on_status(ParserStatus(name, LoadState.READY, device="cpu"))
        return SimpleNamespace(parse=parse, wait=lambda: None)

    def reload(self):
        self.reload_count += 1

    def close(self):
        pass

    def _parse(self, name, menu, lattices, context, options):
        if menu.version not in self._parsers:
            self._parsers[menu.version] = Matcher(menu), PcfgParser(menu)
        matcher, parser = self._parsers[menu.version]
        lattices = [
            matcher.match(self.substitutions[lattice.text]) if lattice.text in self.substitutions else lattice
            for lattice in lattices
        ]
        fields = {"parser": name, "confidence": self.confidence, "notation": PARSERS[name].notation}
        overrides = self.overrides.get(
            name if options.get("constrained", True) else f"unconstrained {name}", {}
        )
        return [
            replace(parse, **{"readings": (replace(parse.best, derivation=None),), **fields, **overrides})
            for parse in parser.parse(lattices, context)
        ]
