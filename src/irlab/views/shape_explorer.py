"""The shape explorer: edit a type's dimensions, and see what each of MLIR's questions answers."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from irlab.ir import DYNAMIC, IRError, MemRefType, ShapedType, VectorType
from irlab.ir.attributes import spell_without_i64
from irlab.ir.shaped import DimensionError, spell_size
from irlab.ir.syntax.parser import parse_type
from irlab.ir.types import Attribute, commas
from irlab.views.controls import Widget, checkbox, menu, row, show_if, slider, text_field
from irlab.views.explorer import Explorer, Scene
from irlab.words import counted

MOST_DIMENSIONS = 6
SLIDER_END = 16


class ShapeExplorer(Explorer):
    """Start from a type such as "tensor<?x4xf32>"."""

    def __init__(self, type: str | ShapedType = "tensor<?x4xf32>") -> None:
        start = parse_type(str(type))
        if not isinstance(start, ShapedType) or len(start.dims or ()) > MOST_DIMENSIONS:
            raise ValueError(
                f"the explorer takes a tensor, memref or vector of up to {MOST_DIMENSIONS} dimensions, not {start}"
            )
        dims = start.dims or ()
        extras = commas(spell_without_i64(part) for part in start.parts()[1:] if isinstance(part, Attribute))
        controls = {
            "kind": menu("kind", start.kind, ["tensor", "memref", "vector"]),
            "rank": slider("rank", len(dims), 0, MOST_DIMENSIONS),
            "unranked": checkbox("unranked (*)", not start.has_rank),
            "element": text_field("element", str(start.element_type)),
            "extras": text_field("layout", extras, "and memory space, as in: strided<[8, 1]>, 3"),
        }
        more = list(controls.values())
        self._dimension_rows = []
        self._size_fields = {}
        for dim in range(MOST_DIMENSIONS):
            size = dims[dim] if dim < len(dims) else 2
            size_slider, size_field = _size_controls(f"dimension {dim}", 2 if size == DYNAMIC else size)
            self._size_fields[f"size{dim}"] = size_field
            flags = {
                f"dynamic{dim}": checkbox("dynamic (?)", size == DYNAMIC),
                f"scalable{dim}": checkbox(
                    "scalable ([n])", isinstance(start, VectorType) and dim in start.scalable_at
                ),
            }
            controls |= {f"size{dim}": size_slider} | flags
            self._dimension_rows.append(row(size_slider, size_field, *flags.values()))
        super().__init__("shapes", controls, self._dimension_rows, more=more)
        self._fold.set_open(not dims)  # or there would be no control in view
        self.refresh()

    def __setitem__(self, name: str, value: Any) -> None:
        if name in self._size_fields:
            self.controls[name].max = max(self.controls[name].max, int(value))
        super().__setitem__(name, value)

    @property
    def type(self) -> ShapedType:
        """The type that the controls spell. Raises IRError if MLIR would reject it."""
        parsed: ShapedType = parse_type(self._spelled())
        return parsed

    def _spelled(self) -> str:
        def size(dim: int) -> str:
            text = "?" if self[f"dynamic{dim}"] else str(self[f"size{dim}"])
            return f"[{text}]" if self[f"scalable{dim}"] and self["kind"] == "vector" else text

        sizes = ["*"] if self["unranked"] else [size(dim) for dim in range(self["rank"])]
        extras = f", {self['extras']}" if self["extras"].strip() and self["kind"] != "vector" else ""
        return f"{self['kind']}<{'x'.join([*sizes, self['element']])}{extras}>"

    def _show_what_applies(self) -> None:
        self.controls["rank"].disabled = self["unranked"]
        self.controls["extras"].disabled = self["kind"] == "vector"
        for dim, controls in enumerate(self._dimension_rows):
            show_if(controls, dim < self["rank"] and not self["unranked"])
            self.controls[f"size{dim}"].disabled = self[f"dynamic{dim}"]
            self._size_fields[f"size{dim}"].disabled = self[f"dynamic{dim}"]
            show_if(self.controls[f"scalable{dim}"], self["kind"] == "vector")

    def make_scene(self) -> Scene:
        self._show_what_applies()
        try:
            type = self.type
        except IRError as error:
            raise ValueError(f"MLIR rejects {self._spelled()}: {error.diagnostic.message}") from error
        scalable = type.scalable_at if isinstance(type, VectorType) else frozenset()
        dims = [
            {
                "size": None if size == DYNAMIC else size,
                "text": f"[{size}]" if dim in scalable else spell_size(size),
                "scalable": dim in scalable,
                "static": type.is_static_dim(dim),
                "dynamic": type.is_dynamic_dim(dim),
            }
            for dim, size in enumerate(type.dims or ())
        ]
        answers = [[question, _answer(ask)] for question, ask in _questions(type).items()]
        summary = f"{type}: {_in_words(type)}\n" + "; ".join(f"{question} = {answer}" for question, answer in answers)
        return {
            "type": str(type),
            "ranked": type.has_rank,
            "words": _in_words(type),
            "dims": dims,
            "answers": answers,
            "summary": summary,
        }


def _size_controls(label: str, size: int) -> tuple[Widget, Widget]:
    """A slider for small sizes, and a field for any size. The slider grows to hold what is typed."""
    size_slider = slider(label, size, 0, max(SLIDER_END, size))
    size_slider.readout = False
    size_slider.style.description_width = "84px"
    size_slider.layout.max_width = "340px"
    field = ipywidgets.IntText(size, tooltip=f"size of {label}", layout={"width": "72px"})

    def typed(_change: object) -> None:
        field.value = max(0, field.value)
        size_slider.max = max(size_slider.max, field.value)
        size_slider.value = field.value

    field.observe(typed, "value")
    ipywidgets.dlink((size_slider, "value"), (field, "value"))
    return size_slider, field


def _questions(type: ShapedType) -> dict[str, Callable[[], object]]:
    questions: dict[str, Callable[[], object]] = {
        "has_rank": lambda: type.has_rank,
        "rank": lambda: type.rank,
        "has_static_shape": lambda: type.has_static_shape,
        "is_static_shape(shape)": lambda: type.is_static_shape(type.shape),
        "is_dynamic_shape(shape)": lambda: type.is_dynamic_shape(type.shape),
        "num_dynamic_dims": lambda: type.num_dynamic_dims,
        "num_elements": lambda: type.num_elements,
    }
    if isinstance(type, VectorType):
        questions["scalable"] = lambda: type.scalable
    if isinstance(type, MemRefType):
        questions["strides"] = lambda: f"[{commas(map(spell_size, type.get_strides_and_offset()[0]))}]"
        questions["offset"] = lambda: spell_size(type.get_strides_and_offset()[1])
        questions["is_shared"] = lambda: type.is_shared
    return questions


def _answer(ask: Callable[[], Any]) -> str:
    try:
        return str(ask())
    except (ValueError, DimensionError):
        return "no answer"


def _in_words(type: ShapedType) -> str:
    if not type.has_rank:
        return "Unranked: not even the number of dimensions is known."
    if unknown := type.num_dynamic_dims:
        return f"Dynamic: {unknown} of its {type.rank} sizes will only be known when the program runs."
    if isinstance(type, VectorType) and type.scalable:
        return (
            f"Scalable: {type.num_elements} elements times a factor that the hardware picks. "
            "MLIR still calls that static."
        )
    if not type.num_elements:
        return "Static, and empty: 0 is a known size."
    return f"Static: {counted(type.num_elements, 'element')}, known when compiling."
