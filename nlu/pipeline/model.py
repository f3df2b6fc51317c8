"""The two taggers and their training. They share a checkpoint and no weights."""

from __future__ import annotations

from functools import partial

from torch import Tensor, nn

from nlu.neural.top_training import TopNetwork, sum_cross_entropy, train_top_parser
from nlu.neural.word_encoder import WordEncoder, create_example_ids
from nlu.pipeline.parser import PipelineParser, collate_batch
from nlu.pipeline.tags import count_entity_tags

WIDTH = 160


class PipelineModel(TopNetwork):
    def __init__(self, symbol_count: int, width: int) -> None:
        super().__init__(symbol_count, width)
        self.intent_tagger = nn.Sequential(WordEncoder(width), nn.Linear(width, symbol_count))
        self.entity_tagger = nn.Sequential(
            WordEncoder(width), nn.Linear(width, count_entity_tags(symbol_count))
        )

    def get_example_inputs(self) -> dict[str, tuple[Tensor, ...]]:
        return {"tag_intents": (create_example_ids(),), "tag_entities": (create_example_ids(),)}

    def tag_intents(self, bucket_ids: Tensor) -> tuple[Tensor]:
        return (self.intent_tagger(bucket_ids).log_softmax(-1),)

    def tag_entities(self, bucket_ids: Tensor) -> tuple[Tensor]:
        return (self.entity_tagger(bucket_ids).log_softmax(-1),)

    def compute_loss(self, *batch: Tensor) -> Tensor:
        utterances, intent_tags, segments, entity_tags = batch
        intent_loss = sum_cross_entropy(self.intent_tagger(utterances), intent_tags)
        return intent_loss + sum_cross_entropy(self.entity_tagger(segments), entity_tags)


train = partial(train_top_parser, PipelineParser, PipelineModel, WIDTH, collate_batch)
