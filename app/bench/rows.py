"""The rows of `orderly bench`. A row is a function from BenchmarkInputs to Comparisons.

The first line of its docstring is what `--list` prints.
"""

ROWS = {
    "speech": "app.bench.speech:compare_speech",
    "bart": "app.bench.parsers:compare_pointer",
    "cuda": "app.bench.parsers:compare_pointer_on_cuda",
    "seq2seq": "app.bench.seq2seq:compare_seq2seq",
    "seq2seq-cuda": "app.bench.seq2seq:compare_seq2seq_on_cuda",
    "pcfg": "app.bench.grammars:compare_pcfg",
    "file": "app.bench.files:compare_parse_file",
    "scaling": "app.bench.parsers:compare_scaling",
    "reply": "app.bench.turns:compare_replies",
    "turn": "app.bench.turns:compare_turns",
    "window": "app.bench.window:compare_window",
}
