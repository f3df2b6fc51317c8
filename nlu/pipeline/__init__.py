"""Two sequence taggers in series: intent segmentation, then entity tagging of each intent's words."""

from nlu.pipeline.parser import PipelineParser

__all__ = ["PipelineParser"]
