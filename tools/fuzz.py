"""Fuzz a parser: `uv run --group fuzz python tools/fuzz.py ir|index CORPUS_FOLDER -max_total_time=600`.

Any text must give a result or a located error. IR that is read must print, and read back the same.
"""

import contextlib
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["irlab"]):
    import irlab
    from irlab.banks import AccessError, ExpressionError, tile_access
    from irlab.passes import run

DATA = Path(__file__).parents[1] / "tests/data"
INDICES = [
    "tile[lane / 8][lane % 8 * 4];",
    "lane < 4 ? ~lane & 0x1f : lane >> 1 if !(lane ^ 3) || tid",
    "1u, rows // 2",
]


def try_ir(text):
    try:
        module = irlab.parse(text, verify=False)
    except irlab.IRError as error:
        assert str(error).startswith("<input>:")
        return
    except TypeError:
        assert text.endswith(".mlir")
        return
    result = run(module, "tosa-layerwise-constant-fold,nvgpu-optimize-shared-memory")
    assert not result.crash, result.crash
    if result.ok:
        printed = str(module)
        assert str(irlab.parse(printed)) == printed
        irlab.parse(str(result.module))
        with contextlib.suppress(irlab.IRError):
            irlab.profile(module, block=32, max_steps=2000)


def try_index(text):
    with contextlib.suppress(ExpressionError, AccessError):
        assert 0 <= tile_access(irlab.Layout(32, 32), text).wavefronts <= 32


def seeds(target):
    if target == "index":
        return INDICES
    return [
        part for path in sorted(DATA.rglob("*.mlir")) for part in path.read_text(encoding="utf-8").split("// -----")
    ]


if __name__ == "__main__":
    target, corpus = sys.argv.pop(1), Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (corpus / f"seed{number}").write_text(seed, encoding="utf-8")
    attempt = {"ir": try_ir, "index": try_index}[target]
    atheris.Setup(sys.argv, lambda data: attempt(data.decode(errors="replace")))
    atheris.Fuzz()
