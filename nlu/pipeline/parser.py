"""Running the two taggers, and the batches that training takes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import exp
from random import Random

import numpy as np
from numpy.typing import NDArray

from nlu import ASSETS
from nlu.confidence import Calibration
from nlu.neural.hashing import hash_utterances
from nlu.neural.linearization import UNSUPPORTED_ID, OutputVocabulary
from nlu.neural.parser import Decoding, Utterance, WordLevelParser
from nlu.neural.runtime import to_numpy
from nlu.neural.top_batches import IGNORED, Batch, TopExample, pad_rows
from nlu.parsing import Notation
from nlu.pipeline.tags import OUTSIDE, UNSUPPORTED, TagSet, find_segments


class PipelineParser(WordLevelParser):
    name = "pipeline"
    notation = Notation.TOP
    network_class = "nlu.pipeline.model:PipelineModel"
    default_checkpoint = ASSETS / "pipeline" / "model.safetensors"
    calibration = Calibration(bias=0.45, certainty=1.09, skipped=-1.63, empty=0.21)

    @cached_property
    def _tag_set(self) -> TagSet:
        return TagSet(self.vocabulary)

    def decode(self, utterances: Sequence[Utterance]) -> list[Decoding]:
        return [self._decode_utterance(utterance) for utterance in utterances]

    def _decode_utterance(self, utterance: Utterance) -> Decoding:
        words = utterance.words
        scores = self._run_tagger("tag_intents", words, utterance.ongoing)[:-1]
        start_tag, *intent_tags = scores.argmax(-1).tolist()
        if start_tag == UNSUPPORTED:
            return Decoding([UNSUPPORTED_ID], exp(scores[0].max()))
        log_probability = float(scores.max(-1).sum())
        segments, entity_tags = find_segments(intent_tags), [OUTSIDE] * len(words)
        for _, (start, stop), context in segments:
            scores = self._run_tagger("tag_entities", words[slice(*context)], False)[
                1 + start - context[0] :
            ][: stop - start]
            entity_tags[start:stop] = scores.argmax(-1).tolist()
            log_probability += float(scores.max(-1).sum())
        return Decoding(self._tag_set.decode_tags(segments, entity_tags), exp(log_probability))

    def _run_tagger(self, method: str, words: Sequence[str], ongoing: bool) -> NDArray[np.float32]:
        return to_numpy(self.runtime.run(method, hash_utterances([(words, ongoing)]))[0][0])


def collate_batch(examples: Sequence[TopExample], vocabulary: OutputVocabulary, random: Random) -> Batch:
    """Return the hashed words and the tags of the utterances, then those of their intents."""
    tag_set = TagSet(vocabulary)
    intent_labels, entity_labels = [], [[IGNORED]]
    segment_words: list[tuple[Sequence[str], bool]] = [((), False)]  # a batch may have no intent
    for words, _, token_ids in examples:
        intent_tags, entity_tags = tag_set.encode_tags(token_ids, len(words))
        intent_labels.append([UNSUPPORTED] if UNSUPPORTED_ID in token_ids else [OUTSIDE, *intent_tags])
        for _, (start, stop), context in find_segments(intent_tags):
            segment_words.append((words[slice(*context)], False))
            entity_labels.append([IGNORED] * (1 + start - context[0]) + entity_tags[start:stop])
    utterances, segments = (
        hash_utterances([example[:2] for example in examples]),
        hash_utterances(segment_words),
    )
    return (
        utterances,
        pad_rows(intent_labels, IGNORED, utterances.shape[1]),
        segments,
        pad_rows(entity_labels, IGNORED, segments.shape[1]),
    )
