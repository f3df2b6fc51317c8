"""The three BART parsers. They share a checkpoint, and differ in the decoder's start token."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import batched

from nlu import ASSETS
from nlu.confidence import Calibration
from nlu.neural.linearization import START_IDS
from nlu.neural.parser import Decoding, Utterance, WordLevelParser
from nlu.parsing import Notation
from nlu.seq2seq.decoding import MIN_PADDED_LENGTH, PartialOutput, decode_greedy
from nlu.seq2seq.tokenizer import WordTokenizer

DEFAULT_CHECKPOINT = ASSETS / "seq2seq" / "model.safetensors"
CHECKPOINT_OWNER = "bart-exr"
BATCH_SIZES = {"cpu": 16, "cuda": 1024}


class Seq2SeqParser(WordLevelParser):
    network_class = "nlu.seq2seq.model:Seq2SeqModel"
    default_checkpoint = DEFAULT_CHECKPOINT
    checkpoint_owner = CHECKPOINT_OWNER

    @cached_property
    def tokenizer(self) -> WordTokenizer:
        return WordTokenizer(self.checkpoint.metadata["pieces"])

    def decode(self, utterances: Sequence[Utterance]) -> list[Decoding]:
        runtime, config = self.runtime, self.checkpoint.config
        outputs = [
            PartialOutput(
                [START_IDS[self.notation]],
                self.grammar.get_start_state(self.notation, len(each.words)) if each.constrained else None,
                len(each.words),
                each.draft,
            )
            for each in utterances
        ]
        by_length = sorted(range(len(utterances)), key=lambda index: len(utterances[index].words))
        for indices in batched(by_length, BATCH_SIZES[runtime.device.name]):
            inputs = [utterances[index][:2] for index in indices]
            inputs += [((), False)] * (runtime.get_padded_size(len(inputs)) - len(inputs))
            length = runtime.get_padded_size(len(utterances[indices[-1]].words) + 2, MIN_PADDED_LENGTH)
            piece_ids = self.tokenizer.encode_batch(inputs, length)
            cache_shape = (config["decoder_layer_count"], 2 * config["width"])
            decode_greedy(runtime, piece_ids, [outputs[index] for index in indices], cache_shape)
        return [Decoding(each.token_ids[1:], each.probability, each.spans) for each in outputs]


class BartExrParser(Seq2SeqParser):
    name = "bart-exr"
    notation = Notation.EXR
    calibration = Calibration(bias=0.87, certainty=0.84, skipped=-1.58, empty=0.3)


class BartTopParser(Seq2SeqParser):
    name = "bart-top"
    notation = Notation.TOP
    calibration = Calibration(bias=1.86, certainty=0.57, skipped=-1.87, empty=0.4)


class BartDecoupledParser(Seq2SeqParser):
    name = "bart-decoupled"
    notation = Notation.DECOUPLED
    calibration = Calibration(bias=1.03, certainty=0.87, skipped=-1.3, empty=0.28)
