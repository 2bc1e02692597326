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
from irlab.views.explorer import Explorer
from irlab.views.scenes import Dimension, ShapeScene
from irlab.words import counted

MOST_DIMENSIONS = 6
SLIDER_END = 16
STARTING_SIZE = 2  # of a dimension whose size the first type does not give


class ShapeExplorer(Explorer):
    """A shaped type such as "tensor<?x4xf32>", with controls for each of its dimensions."""

    def __init__(self, type: str | ShapedType = "tensor<?x4xf32>") -> None:
        start = parse_type(str(type))
        if not isinstance(start, ShapedType) or len(start.dims or ()) > MOST_DIMENSIONS:
            kinds = f"a tensor, memref or vector of up to {MOST_DIMENSIONS} dimensions"
            raise ValueError(f"the explorer takes {kinds}, not {start}")
        dims = start.dims or ()
        attributes = [part for part in start.parts()[1:] if isinstance(part, Attribute)]
        extras = commas(spell_without_i64(attribute) for attribute in attributes)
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
            size = dims[dim] if dim < len(dims) else STARTING_SIZE
            is_dynamic = size == DYNAMIC
            if is_dynamic:
                size = STARTING_SIZE
            size_slider, size_field = _size_controls(f"dimension {dim}", size)
            dynamic = checkbox("dynamic (?)", is_dynamic)
            scalable = checkbox("scalable ([n])", _is_scalable(start, dim))
            controls[f"size{dim}"] = size_slider
            controls[f"dynamic{dim}"] = dynamic
            controls[f"scalable{dim}"] = scalable
            self._size_fields[f"size{dim}"] = size_field
            self._dimension_rows.append(row(size_slider, size_field, dynamic, scalable))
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
        if self["unranked"]:
            sizes = ["*"]
        else:
            sizes = [self._spelled_size(dim) for dim in range(self["rank"])]
        contents = "x".join([*sizes, self["element"]])
        if self["extras"].strip() and self["kind"] != "vector":
            contents += f", {self['extras']}"
        return f"{self['kind']}<{contents}>"

    def _spelled_size(self, dim: int) -> str:
        size = "?" if self[f"dynamic{dim}"] else str(self[f"size{dim}"])
        if self[f"scalable{dim}"] and self["kind"] == "vector":
            return f"[{size}]"
        return size

    def _show_what_applies(self) -> None:
        self.controls["rank"].disabled = self["unranked"]
        self.controls["extras"].disabled = self["kind"] == "vector"
        for dim, controls in enumerate(self._dimension_rows):
            show_if(controls, dim < self["rank"] and not self["unranked"])
            self.controls[f"size{dim}"].disabled = self[f"dynamic{dim}"]
            self._size_fields[f"size{dim}"].disabled = self[f"dynamic{dim}"]
            show_if(self.controls[f"scalable{dim}"], self["kind"] == "vector")

    def make_scene(self) -> ShapeScene:
        self._show_what_applies()
        try:
            type = self.type
        except IRError as error:
            reason = error.diagnostic.message
            raise ValueError(f"MLIR rejects {self._spelled()}: {reason}") from error
        words = _in_words(type)
        answers = [[question, _answer(ask)] for question, ask in _questions(type).items()]
        answer_line = "; ".join(f"{question} = {answer}" for question, answer in answers)
        return ShapeScene(
            type=str(type),
            ranked=type.has_rank,
            words=words,
            dims=[_dimension(type, dim, size) for dim, size in enumerate(type.dims or ())],
            answers=answers,
            summary=f"{type}: {words}\n{answer_line}",
        )


def _is_scalable(type: ShapedType, dim: int) -> bool:
    return isinstance(type, VectorType) and dim in type.scalable_at


def _dimension(type: ShapedType, dim: int, size: int) -> Dimension:
    is_scalable = _is_scalable(type, dim)
    return Dimension(
        size=None if size == DYNAMIC else size,
        text=f"[{size}]" if is_scalable else spell_size(size),
        scalable=is_scalable,
        static=type.is_static_dim(dim),
        dynamic=type.is_dynamic_dim(dim),
    )


def _size_controls(label: str, size: int) -> tuple[Widget, Widget]:
    """A slider for small sizes, and a field for any size. The slider grows to fit the field."""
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
        questions["strides"] = lambda: _strides(type)
        questions["offset"] = lambda: _offset(type)
        questions["is_shared"] = lambda: type.is_shared
    return questions


def _strides(type: MemRefType) -> str:
    strides, _ = type.get_strides_and_offset()
    return f"[{commas(map(spell_size, strides))}]"


def _offset(type: MemRefType) -> str:
    _, offset = type.get_strides_and_offset()
    return spell_size(offset)


def _answer(ask: Callable[[], object]) -> str:
    try:
        return str(ask())
    except (ValueError, DimensionError):
        return "no answer"


def _in_words(type: ShapedType) -> str:
    if not type.has_rank:
        return "Unranked: not even the number of dimensions is known."
    if type.num_dynamic_dims:
        sizes = f"{type.num_dynamic_dims} of its {type.rank} sizes"
        return f"Dynamic: {sizes} will only be known when the program runs."
    if isinstance(type, VectorType) and type.scalable:
        return (
            f"Scalable: {type.num_elements} elements times a factor that the hardware picks. "
            "MLIR still calls that static."
        )
    if not type.num_elements:
        return "Static, and empty: 0 is a known size."
    return f"Static: {counted(type.num_elements, 'element')}, known when compiling."
