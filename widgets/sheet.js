// A sheet of grids, bars, number lines and sentences. views/sheets.py says what each part holds.

const POINT = "Point at a cell to read it, or click to follow it.";

function render({ model, el }) {
  el.classList.add("irlab-sheet");
  const pointer = html("p.pointer.muted", {}, POINT);

  /** Whatever a click picks has a control above too, for the keyboard. */
  function live(element, { tip, pick }) {
    element.onpointerenter = () => (pointer.textContent = tip || POINT);
    element.onpointerleave = () => (pointer.textContent = POINT);
    if (pick === null) return element;
    element.style.cursor = "pointer";
    element.onclick = () => (model.set("chosen", pick), model.save_changes());
    return element;
  }

  const figure = ({ title, axes }, content) =>
    html("figure", {}, html("h4", {}, title), html("div.scroll", { tabIndex: 0, role: "group", ariaLabel: title }, content), axes && html("p.axes.muted", {}, axes));

  const DRAW = {
    text: ({ text, colour }) => html("p.sentence", {}, html(colour ? `span.chip.${colour}` : "span", {}, text)),
    code: ({ text }) => html("p.sentence", {}, html("code", {}, text)),
    grid(part) {
      const heading = html("tr", {}, html("td.corner"), ...part.columns.map((label) => html("th", { scope: "col" }, label)));
      const cell = (each) => live(html(each.colour ? `td.chip.${each.colour}` : "td", {}, each.text), each);
      const lines = part.cells.map((cells, row) => html("tr", {}, html("th", { scope: "row" }, part.rows[row]), ...cells.map(cell)));
      return figure(part, html(`table.${part.columns.length > 20 ? "dense" : ""}`, {}, heading, ...lines));
    },
    bars(part) {
      const most = Math.max(...part.cells.map(({ text }) => Number(text)));
      const bar = (each, at) => {
        const filled = html(`span.chip.${each.colour}`);
        filled.style.height = `${(90 * Number(each.text)) / most}px`;
        return live(html("div.bar", { role: "img", ariaLabel: each.tip }, each.text, filled, html("span.muted", {}, part.columns[at])), each);
      };
      return figure(part, html("div.bars", {}, ...part.cells.map(bar)));
    },
    line(part) {
      const placed = (element, place) => {
        element.style.left = `${(100 * (place - part.ticks[0])) / (part.ticks.length - 1)}%`;
        return element;
      };
      const marks = part.marks.map(([place, words, colour], level) => {
        const mark = placed(html("div.mark", {}, html(colour ? `span.chip.${colour}` : "span.plain", {}, words)), place);
        mark.style.height = `${28 * (part.marks.length - level)}px`;
        return mark;
      });
      return figure(part, html("div.number-line", {}, ...marks, ...part.ticks.map((tick) => placed(html("div.tick", {}, String(tick)), tick))));
    },
  };

  follow(model, el, ({ parts }, body) => {
    pointer.hidden = !parts.some((part) => part.cells);
    body.replaceChildren(html("div.parts", {}, ...parts.map((part) => DRAW[part.kind](part))), pointer);
  });
}

export default { render };
