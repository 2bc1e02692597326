// The shape explorer: a sketch of the last two dimensions, and the answer to each question.

const MOST_DRAWN = 16;
const DRAWN_FOR_UNKNOWN = 3;
const AS_IN_PYTHON = { true: "True", false: "False" };
const ANSWER_LOOK = {
  True: "code.chip.blue",
  False: "code.chip.orange",
  "no answer": "code.muted",
};

/** The places along one dimension. One that may or may not exist is false. */
function places({ size, scalable }) {
  if (size === null) return Array(DRAWN_FOR_UNKNOWN).fill(false);
  const certain = Array(Math.min(size, MOST_DRAWN)).fill(true);
  return scalable ? [...certain, ...certain.map(() => false)] : certain;
}

function sketchNotes(dims, hasUncertainElements) {
  const notes = [];
  if (hasUncertainElements) notes.push("Dashed elements may or may not be there.");
  const isCutShort = dims.slice(-2).some(({ size }) => size > MOST_DRAWN);
  if (isCutShort) notes.push(`Only the first ${MOST_DRAWN} are drawn.`);
  const outerSizes = dims.slice(0, -2).map(({ text }) => text);
  if (outerSizes.length > 0) notes.push(`All of this ${outerSizes.join(" × ")} times over.`);
  return html("p.muted", {}, notes.join(" "));
}

function sketch({ ranked, dims }) {
  if (!ranked) {
    return html("p.muted", {}, "Nothing to draw: it could be a number, a list, a table or more.");
  }
  if (dims.some(({ size }) => size === 0)) {
    return html("p.muted", {}, "Nothing to draw: there are no elements.");
  }
  const atLeastTwoDims = [{ size: 1 }, { size: 1 }, ...dims];
  const [rows, columns] = atLeastTwoDims.slice(-2).map(places);
  const grid = html("div.cells", { role: "img", ariaLabel: "A sketch of the last two dimensions" });
  grid.style.gridTemplateColumns = `repeat(${columns.length}, 14px)`;
  for (const rowExists of rows) {
    for (const columnExists of columns) {
      grid.append(html(rowExists && columnExists ? "span.certain" : "span.maybe"));
    }
  }
  const hasUncertainElements = rows.includes(false) || columns.includes(false);
  return html("div", {}, grid, sketchNotes(dims, hasUncertainElements));
}

function answer(value) {
  const text = AS_IN_PYTHON[value] ?? value;
  return html(ANSWER_LOOK[text] ?? "code", {}, text);
}

function dimensionsTable(dims) {
  const rows = dims.map((dim, index) => {
    const size = html("code", {}, dim.text);
    return [String(index), size, answer(dim.static), answer(dim.dynamic)];
  });
  return html("div", {}, table(["dim", "size", "is_static_dim", "is_dynamic_dim"], rows));
}

function answersTable(answers) {
  const rows = answers.map(([question, value]) => [html("code", {}, question), answer(value)]);
  return html("div", {}, table(["question", "answer"], rows));
}

function render({ model, el }) {
  el.classList.add("irlab-shapes");
  follow(model, el, (scene, body) => {
    const parts = [html("div.sketch", {}, html("h4", {}, "Which elements exist?"), sketch(scene))];
    if (scene.dims.length > 0) parts.push(dimensionsTable(scene.dims));
    parts.push(answersTable(scene.answers));
    body.replaceChildren(
      html("p.type", {}, html("code", {}, scene.type)),
      html("p.words", {}, scene.words),
      html("div.parts", {}, ...parts),
    );
  });
}

export default { render };
