"""Rebuilds the files in assets/speech.

    python -m app.bench.speech_fitting ngrams [--corpus train.jsonl ...]
    python -m app.bench.speech_fitting weights [--corpus train.jsonl ...] [--voices en-us voice.onnx ...]

The weights are fitted on synthesized utterances, two thirds of them in noise. Reversed copies are the
examples of unintelligible speech.
"""

import argparse
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from app.bench.speech_audio import Synthesizer, generate_pink_noise, mix_noise
from app.speech import language_model
from app.speech.audio import Samples
from app.speech.models import ModelStore
from app.speech.recognizer import Recognizer
from app.speech.rescoring import CandidateSearch
from app.speech.uncertainty import extract_intelligibility_features
from app.speech.utterance import SegmentTranscript, Utterance
from app.speech.weights import WEIGHTS_PATH, Features
from app.speech.whisper import Whisper
from nlu.context import NO_CONTEXT
from nlu.generator import generate_samples, generate_training_mix
from nlu.matching.matcher import Matcher
from nlu.menu import DEFAULT_MENU, Menu, load_menu
from nlu.ngrams import count_ngrams

GENERATED_UTTERANCES = 40_000
L2_PENALTY = 1.0
NEWTON_STEPS = 30

type Example = list[tuple[Features, bool]]
"""Mutually exclusive candidates, each with whether it is correct."""


@dataclass
class TrainingSet:
    draft_error: list[Example] = field(default_factory=list)
    rescoring: list[Example] = field(default_factory=list)
    unintelligible: list[Example] = field(default_factory=list)

    def add_recording(
        self, recognizer: Recognizer, models: Sequence[Whisper], samples: Samples, reference: str | None
    ) -> None:
        """`reference` is the spoken text, or None for unintelligible audio."""
        utterance, analyze_text = Utterance(samples), recognizer.language.analyze_text
        if not (job := utterance.get_next_job(ended=True)):
            return
        draft = models[0].decode_text(models[0].encode_audio(job.samples), recognizer.prompt.build_text())
        signature = None if reference is None else analyze_text(reference).signature
        analysis = analyze_text(draft.text)
        features = recognizer.feature_extractor.extract_features(draft, analysis)
        self.draft_error.append(_create_binary_example(features, analysis.signature != signature))
        if analysis.signature == signature and recognizer.is_draft_reliable(draft, analysis):
            return
        utterance.record_result(job, SegmentTranscript(draft.text, is_final=False))
        job = utterance.get_next_job(ended=True) or job
        audio, prompt, review = recognizer.decode_review(job.samples, draft.text, NO_CONTEXT)
        is_recoverable = False
        if reference is not None:
            score_text = partial(models[1].score_text, audio, prompt)
            candidates = CandidateSearch(
                recognizer.rescorer, review, draft.text, score_text
            ).find_candidates()
            example = [
                (features, analyze_text(text).signature == signature) for text, features in candidates.items()
            ]
            if is_recoverable := any(is_correct for _, is_correct in example):
                self.rescoring.append(example)
        if is_recoverable or reference is None:
            features = extract_intelligibility_features(
                review, draft.text, models[1].score_text(audio, "", review.text)
            )
            self.unintelligible.append(_create_binary_example(features, reference is None))

    def fit_weights(self) -> dict[str, Features]:
        return {name: fit_log_linear_model(examples) for name, examples in vars(self).items()}


def fit_log_linear_model(examples: Sequence[Example]) -> Features:
    """Maximize the L2-regularized probability of the correct candidates, by Fisher scoring."""
    names = sorted({name for example in examples for features, _ in example for name in features})
    matrices = [
        np.array([[features.get(name, 0) for name in names] for features, _ in example])
        for example in examples
    ]
    masks = [np.array([is_correct for _, is_correct in example]) for example in examples]
    penalties = L2_PENALTY * np.array([0.01 if name == "bias" else 1 for name in names])
    weights = np.zeros(len(names))
    for _ in range(NEWTON_STEPS):
        gradient, information = -penalties * weights, np.diag(penalties)
        for matrix, mask in zip(matrices, masks, strict=True):
            posterior = _softmax(matrix @ weights)
            centered = matrix - posterior @ matrix
            gradient += _softmax(matrix[mask] @ weights) @ centered[mask]
            information += (centered.T * posterior) @ centered
        weights += np.linalg.solve(information, gradient) / 2
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def write_ngram_counts(menu: Menu, corpus_texts: Iterable[str]) -> None:
    generated = (sample.lattice for sample in islice(generate_training_mix(0), GENERATED_UTTERANCES))
    lattices = chain(generated, map(Matcher(menu).match, corpus_texts))
    sequences = (
        [language_model.BOUNDARY, *(symbol.name for symbol in language_model.list_symbols(lattice))]
        for lattice in lattices
    )
    counts = count_ngrams(_replace_rare_symbols(list(sequences)))
    lines = (
        " ".join((str(count), *ngram))
        for ngram, count in sorted(counts.items())
        if count > language_model.DISCOUNT
    )
    language_model.COUNTS_PATH.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _replace_rare_symbols(sequences: list[list[str]]) -> Iterator[list[str]]:
    counts = count_ngrams(sequences, order=1)
    for sequence in sequences:
        yield [symbol if counts[symbol,] >= 20 else language_model.UNKNOWN for symbol in sequence]


def _create_binary_example(features: Features, label: bool) -> Example:
    return [(features, label), ({}, not label)]


def _softmax(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())


def _read_corpus(paths: Iterable[Path]) -> list[str]:
    """Each line is a conversation, whose `turns` are strings or objects with a `text`."""
    rows = (json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").splitlines())
    return [turn if isinstance(turn, str) else turn["text"] for row in rows for turn in row["turns"]]


def _synthesize_recordings(
    texts: Sequence[str], voices: Sequence[str], synthesizer: Synthesizer
) -> Iterator[tuple[Samples, str | None]]:
    recordings = [synthesizer.synthesize_text(text, voice) for text, voice in zip(texts, cycle(voices))]
    for index, (samples, text) in enumerate(zip(recordings, texts, strict=True)):
        random = np.random.default_rng(index)
        if index % 3 == 1:
            samples = mix_noise(
                samples, generate_pink_noise(2 * len(samples), random), random.uniform(9, 21), random
            )
        elif index % 3 == 2:
            talkers = [
                np.resize(recordings[other][::-1], 2 * len(samples))
                for other in random.integers(len(texts), size=4)
            ]
            samples = mix_noise(samples, np.sum(talkers, axis=0), random.uniform(9, 21), random)
        yield samples, text
        if index % 7 == 0:
            yield samples[::-1].copy(), None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target", choices=["ngrams", "weights"])
    parser.add_argument("--corpus", type=Path, nargs="*", default=[], help="conversations of real customers")
    parser.add_argument("--voices", nargs="+", default=["en-us", "en-gb"])
    parser.add_argument("--count", type=int, default=540, help="the number of utterances to synthesize")
    parser.add_argument("--cache", type=Path, default=Path("build/speech"), help="for synthesized audio")
    options = parser.parse_args()
    menu, corpus = load_menu(DEFAULT_MENU), _read_corpus(options.corpus)
    if options.target == "ngrams":
        write_ngram_counts(menu, corpus)
        return
    texts = Random(0).sample(corpus, min(options.count // 4, len(corpus)))
    texts += [
        sample.text for sample in islice(generate_samples(menu, 0, edits=True), options.count - len(texts))
    ]
    models = [Whisper(directory, "cpu") for directory in ModelStore().fetch_model(None)]
    recognizer, training_set = Recognizer(models[0], models[1]), TrainingSet()
    recognizer.set_menu(menu)
    for samples, reference in _synthesize_recordings(texts, options.voices, Synthesizer(options.cache)):
        training_set.add_recording(recognizer, models, samples, reference)
    WEIGHTS_PATH.write_text(json.dumps(training_set.fit_weights(), indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
