import contextlib
import random
import subprocess

import needs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irlab import Layout
from irlab.banks import AccessError, ExpressionError, tile_access
from irlab.banks.expressions import IndexExpression

TILE = Layout(32, 32)


@pytest.mark.parametrize(
    "pattern",
    [
        "tile[threadIdx.x][threadIdx.y];",
        "[lane][0]",
        "lane, 0",
        "s[tid, 0]",
        "lane * columns",
        "lane\xa0<< 0x5u",
        lambda lane: (lane, 0),
    ],
)
def test_a_column_however_it_is_written(pattern):
    assert tile_access(TILE, pattern).cells == tile_access(TILE, "column").cells


def test_a_condition_or_none_leaves_a_lane_out():
    assert tile_access(TILE, "[lane][0] if lane < 5").wavefronts == 5
    assert tile_access(TILE, lambda lane: 32 * lane if lane % 2 else None).wavefronts == 16


def test_random_expressions_mean_what_they_do_in_c(tmp_path):
    draw = random.Random(0)

    def expression(depth):
        if not depth:
            return draw.choice(["lane", "lane", str(draw.randint(1, 9))])
        a, b, c = (expression(depth - 1) for _ in range(3))
        operator = draw.choice("+ - * & | ^ < >= == != && ||".split())  # noqa: SIM905
        return draw.choice(
            [f"{a} {operator} {b}"] * 5
            + [f"({a})", f"- ({a}) / 3", f"~({a}) % 5", f"({a} ? {b} : {c})", f"({a} >> 1)"]
        )

    texts = [expression(3) for _ in range(200)]
    prints = "".join(f'printf("%ld\\n", (long)({text}));\n' for text in texts)
    (tmp_path / "a.cc").write_text(f"#include <cstdio>\nint main() {{ long lane = 7;\n{prints} }}")
    subprocess.run([needs.program("g++", "g++"), "-w", "a.cc"], cwd=tmp_path, check=True)
    in_c = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True).stdout.split()
    assert [IndexExpression(text, ["lane"])(lane=7)[0] for text in texts] == list(map(int, in_c))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').system('true')", "character 1: "),
        ("lane +", "character 7: expected a number"),
        ("[lane][i]", "character 8: unknown name 'i'"),
        ("32 / (lane - 3) * 0", "character 4: for lane 3 this divides by zero"),
        ("1 << 9999999999", "does not fit"),
        ("9 ** 9", "character 4"),
        ("(" * 500, "nested at most"),
        ("1+" * 5000, "at most 1000 characters"),
        ("[1][2][3]", "one index, or a row and a column"),
    ],
)
def test_a_bad_expression_gets_a_located_message(text, message):
    with pytest.raises(ExpressionError, match=message):
        tile_access(TILE, text)


@given(
    st.lists(
        st.sampled_from([*"[]()?:,;+-*/%~!<>=&|^ 09²é", "lane", "if", "<<", "0x", "99999999999"]),
        max_size=12,
    )
)
def test_any_text_gives_an_access_or_a_message(pieces):
    with contextlib.suppress(AccessError):
        assert 0 <= tile_access(TILE, "".join(pieces)).wavefronts <= 32
