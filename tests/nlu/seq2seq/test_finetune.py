from nlu.neural.jobs import Correction, FineTuningRequest
from nlu.seq2seq import DEFAULT_CHECKPOINT, BartExrParser, finetune
from nlu.trees import is_exact_match
from tests.nlu.shorthand import build_cart, build_order


def test_correction_is_learnt_and_other_orders_are_kept(tmp_path, monkeypatch, pizza, matcher):
    monkeypatch.setattr(finetune, "STEP_COUNT", 16)
    monkeypatch.setattr(finetune, "LEARNING_RATE", 1e-4)
    monkeypatch.setattr(finetune, "GENERATED_PER_BATCH", 4)
    monkeypatch.setattr(finetune, "CORRECTIONS_PER_BATCH", 2)
    lattices = [matcher.match("two brown fizzes"), matcher.match("a large pizza with ham and olives")]
    expected = [build_order("2 COKE", pizza), build_order("LARGE HAM OLIVES", pizza)]

    def list_correct(checkpoint):
        parses = BartExrParser(pizza, "cpu", checkpoint).parse(lattices)
        return [is_exact_match(parse.best.exr, exr) for parse, exr in zip(parses, expected, strict=True)]

    path, corrections = (
        tmp_path / "taught.safetensors",
        [Correction(lattices[0].text, (), build_cart("2 COKE", pizza))],
    )
    finetune.fine_tune_seq2seq(FineTuningRequest(DEFAULT_CHECKPOINT, path, pizza, corrections, "cpu"))
    assert (list_correct(DEFAULT_CHECKPOINT), list_correct(path)) == ([False, True], [True, True])
