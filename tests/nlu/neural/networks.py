"""A small network with each kind of layer that the parsers use, and a task for it."""

import numpy as np
import torch
from torch import nn

from nlu.neural.network import Network

NETWORK_CLASS = "tests.nlu.neural.networks:TaggingNetwork"


class TaggingNetwork(Network):
    def __init__(self, width):
        super().__init__(width=width)
        self.embedding = nn.Embedding(200, width)
        self.projection = nn.Linear(width, width)
        self.dropout = nn.Dropout(0.1)
        self.classifier = nn.Linear(width, 2)

    def get_example_inputs(self):
        return {"encode": (torch.zeros(2, 3).long(),), "classify": (torch.zeros(2, 3, self.config["width"]),)}

    def encode(self, ids):
        return (self.projection(self.embedding(ids)).tanh(),)

    def classify(self, states):
        return (self.classifier(self.dropout(states)),)


def create_network(seed=0):
    torch.manual_seed(seed)
    return TaggingNetwork(width=128)


def create_chunk(index):
    """Two batches, in which each id is labelled with its parity."""
    return [(ids, ids % 2) for ids in np.random.default_rng(index).integers(0, 20, (2, 8, 5))]


def compute_loss(network, ids, labels):
    (logits,) = network.classify(*network.encode(ids))
    return nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten())
