"""Speech accuracy, judged by the cart.

python -m app.bench.speech_accuracy barista --data DIR [--snr 6 9 12 ...]   recordings, in kitchen noise
python -m app.bench.speech_accuracy spoken --data FILE [--second-voice DB]  a labelled file, synthesized
python -m app.bench.speech_accuracy non-orders --data DIR                   small talk and reversed speech
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from app.bench.speech_audio import Synthesizer, mix_noise
from app.engine import Engine, create_engine
from app.speech.audio import Recording, Samples, read_audio
from app.speech.transcriber import Transcriber
from app.storage.order_files import read_examples
from nlu.cart import merge_lines, read_cart, write_cart
from nlu.dialogue import Conversation
from nlu.errors import InputError
from nlu.generator import generate_samples
from nlu.menu import DEFAULT_MENU, Menu, load_menu, parse_menu
from nlu.menu.foodordering import import_food_ordering
from nlu.transcript import Transcript
from nlu.trees import Tree, is_exact_match, read_order


@dataclass(frozen=True)
class SpokenExample:
    recordings: Sequence[Samples]
    texts: Sequence[str]
    """What each recording says. Empty if that is not known."""
    expected: Tree


def read_barista(directory: Path, snrs: Sequence[int]) -> Iterator[SpokenExample]:
    """Yield each recording at each of `snrs`, or without noise if there are none."""
    noise = read_audio(directory / "kitchen-noise.flac").samples
    rows = map(json.loads, (directory / "labels.jsonl").read_text(encoding="utf-8").splitlines())
    for index, row in enumerate(rows):
        samples = read_audio(directory / row["audio"]).samples
        mixtures = [mix_noise(samples, noise, snr, np.random.default_rng([snr, index])) for snr in snrs]
        yield from (SpokenExample([mixture], (), read_order(row["EXR"])) for mixture in mixtures or [samples])


def generate_small_talk(menu: Menu) -> Iterator[str]:
    samples = generate_samples(menu, 1, edits=True)
    return (
        sample.text
        for sample in samples
        if not (sample.exr.children or sample.reading.unknown or sample.context)
    )


def evaluate_speech(
    examples: Iterable[SpokenExample], transcriber: Transcriber, engine: Engine
) -> Counter[str]:
    """Count the results, and print each example that is wrong only when spoken."""
    counts: Counter[str] = Counter()
    for example in examples:
        spoken = typed = Conversation()
        transcripts = []
        for samples in example.recordings:
            transcriber.set_context(spoken.context)
            transcripts.append(transcriber.transcribe(Recording(samples)))
            spoken = _apply_turn(spoken, transcripts[-1], engine, is_spoken=True)
        for text in example.texts:
            typed = _apply_turn(typed, Transcript(text), engine, is_spoken=False)
        expected = write_cart(merge_lines(read_cart(example.expected, engine.menu)))
        is_correct, is_typed_correct = (
            is_exact_match(write_cart(merge_lines(state.cart)), expected) for state in (spoken, typed)
        )
        is_marked = any(transcript.uncertain_words for transcript in transcripts)
        counts["examples"] += 1
        counts["correct"] += is_correct
        counts["correct when typed"] += bool(example.texts) and is_typed_correct
        counts["correct, with an uncertain word"] += is_correct and is_marked
        if not is_correct and (is_typed_correct or not example.texts):
            counts["speech errors"] += 1
            counts["speech errors with an uncertain word"] += is_marked
            print(*example.texts, *transcripts, expected, sep="\n  ", flush=True)
    return counts


def _apply_turn(state: Conversation, transcript: Transcript, engine: Engine, is_spoken: bool) -> Conversation:
    if not transcript.text:
        return state
    try:
        (understanding,) = engine.understand(
            [transcript.text], state.context, is_spoken, transcript.uncertain_words
        )
    except InputError:  # a misrecognized count can exceed the limit
        return state
    return engine.dialogue.step(state, understanding).state


def _create_examples(options: argparse.Namespace, menu: Menu) -> Iterator[SpokenExample]:
    synthesize_text, voices = Synthesizer(options.cache).synthesize_text, cycle(options.voices)
    small_talk, empty_order = generate_small_talk(menu), read_order("(ORDER )")
    if options.set == "barista":
        yield from read_barista(options.data, options.snr)
    elif options.set == "non-orders":
        for example in read_barista(options.data, ()):
            yield SpokenExample([example.recordings[0][::-1].copy()], (), empty_order)
        for text, voice in zip(islice(small_talk, options.count), voices, strict=False):
            yield SpokenExample([synthesize_text(text, voice)], [text], empty_order)
    else:
        for labelled, voice in zip(read_examples(options.data, labelled=True), voices, strict=False):
            texts = [*labelled.earlier, labelled.text]
            recordings = [synthesize_text(text, voice) for text in texts]
            if options.second_voice is not None:
                talk, random = synthesize_text(next(small_talk), options.voices[0]), np.random.default_rng(0)
                recordings = [
                    mix_noise(samples, talk, options.second_voice, random) for samples in recordings
                ]
            yield SpokenExample(recordings, texts, labelled.exr or empty_order)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=["barista", "spoken", "non-orders"])
    parser.add_argument("--data", type=Path, required=True, help="the barista directory, or a labelled file")
    parser.add_argument("--snr", type=int, nargs="+", default=[], metavar="DB")
    parser.add_argument(
        "--second-voice", type=float, metavar="DB", help="add small talk this far below the order"
    )
    parser.add_argument("--voices", nargs="+", default=["en-us"], help="espeak-ng voices or Piper models")
    parser.add_argument("--count", type=int, default=411, help="the number of small-talk utterances")
    parser.add_argument("--cache", type=Path, default=Path("build/speech"), help="for synthesized audio")
    parser.add_argument("--parsers", type=lambda names: names.split(","))
    parser.add_argument("--model")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    is_barista = options.set == "barista"
    menu = parse_menu(import_food_ordering(options.data / "menu")) if is_barista else load_menu(DEFAULT_MENU)
    engine = create_engine(menu, options.parsers, options.device, print)
    with Transcriber(menu, options.model, options.device) as transcriber:
        counts = evaluate_speech(_create_examples(options, menu), transcriber, engine)
    print(*(f"{name}: {count}" for name, count in counts.items()), sep="\n")


if __name__ == "__main__":
    main()
