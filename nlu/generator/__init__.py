"""Labeled utterances and simulated conversations for any menu."""

from nlu.generator.customer import SimulatedConversation
from nlu.generator.sample import Sample
from nlu.generator.samples import SampleGenerator, generate_samples, generate_training_mix

__all__ = ["Sample", "SampleGenerator", "SimulatedConversation", "generate_samples", "generate_training_mix"]
