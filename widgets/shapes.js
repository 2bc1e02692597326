// The shape explorer: a sketch of the last two dimensions, and the answer to each question.

const MOST_DRAWN = 16;
const DRAWN_FOR_UNKNOWN = 3;

/** The places along one dimension. One that may or may not exist is false. */
function places({ size, scalable }) {
  if (size === null) return Array(DRAWN_FOR_UNKNOWN).fill(false);
  const certain = Array(Math.min(size, MOST_DRAWN)).fill(true);
  return scalable ? [...certain, ...certain.map(() => false)] : certain;
}

function sketch({ ranked, dims }) {
  if (!ranked) return html("p.muted", {}, "Nothing to draw: it could be a number, a list, a table or more.");
  if (dims.some(({ size }) => size === 0)) return html("p.muted", {}, "Nothing to draw: there are no elements.");
  const [rows, columns] = [{ size: 1 }, { size: 1 }, ...dims].slice(-2).map(places);
  const cells = rows.flatMap((row) => columns.map((column) => html(`span.${row && column ? "certain" : "maybe"}`)));
  const grid = html("div.cells", { role: "img", ariaLabel: "A sketch of the last two dimensions" }, ...cells);
  grid.style.gridTemplateColumns = `repeat(${columns.length}, 14px)`;
  const notes = [
    [...rows, ...columns].includes(false) && "Dashed elements may or may not be there.",
    dims.slice(-2).some(({ size }) => size > MOST_DRAWN) && `Only the first ${MOST_DRAWN} are drawn.`,
    dims.length > 2 && `All of this ${dims.slice(0, -2).map(({ text }) => text).join(" × ")} times over.`,
  ];
  return html("div", {}, grid, html("p.muted", {}, notes.filter(Boolean).join(" ")));
}

function answer(value) {
  const text = { true: "True", false: "False" }[value] ?? value;
  return html(`code.${{ True: "chip.blue", False: "chip.orange", "no answer": "muted" }[text] ?? ""}`, {}, text);
}

function render({ model, el }) {
  el.classList.add("irlab-shapes");
  follow(model, el, (scene, body) => {
    const perDimension = scene.dims.map((dim, i) => [String(i), html("code", {}, dim.text), answer(dim.static), answer(dim.dynamic)]);
    body.replaceChildren(
      html("p.type", {}, html("code", {}, scene.type)),
      html("p.words", {}, scene.words),
      html(
        "div.parts",
        {},
        html("div.sketch", {}, html("h4", {}, "Which elements exist?"), sketch(scene)),
        perDimension.length > 0 && html("div", {}, table(["dim", "size", "is_static_dim", "is_dynamic_dim"], perDimension)),
        html("div", {}, table(["question", "answer"], scene.answers.map(([question, value]) => [html("code", {}, question), answer(value)]))),
      ),
    );
  });
}

export default { render };
