"""The tokenized text that the matcher's stages share."""

from collections.abc import Sequence

from nlu.matching.lattice import Mention, MentionCandidate
from nlu.matching.tokens import Token
from nlu.trees import Span


class TokenizedText:
    def __init__(self, text: str, tokens: Sequence[Token]) -> None:
        self.text, self.tokens = text, tokens
        self.keys = [token.key for token in tokens]

    def get_key(self, index: int) -> str:
        """Return the key of the token at `index`. Out of range it is ".", as at any sentence boundary."""
        return self.keys[index] if 0 <= index < len(self.keys) else "."

    def get_text(self, index: int) -> str:
        """Return the token at `index` as it was written, or "" if `index` is out of range."""
        return (
            self.text[self.tokens[index].start : self.tokens[index].end]
            if 0 <= index < len(self.keys)
            else ""
        )

    def is_capitalized(self, index: int) -> bool:
        """Return whether the token is in title case without starting a sentence."""
        return self.get_text(index).istitle() and self.get_key(index - 1) not in (".", "?")

    def get_span(self, start: int, stop: int) -> Span:
        """Return the character offsets of `tokens[start:stop]`."""
        return self.tokens[start].start, self.tokens[stop - 1].end

    def make_mention(
        self, start: int, stop: int, *candidates: MentionCandidate, score: float = 0.0
    ) -> Mention:
        return Mention(start, stop, candidates, self.get_span(start, stop), score)
