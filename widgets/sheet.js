// A sheet of grids, bars, number lines and sentences. views/sheets.py says what each part holds.

const HINT = "Point at a cell to read it, and click to follow it. Or use Tab, the arrow keys and Enter.";
const DENSE_COLUMNS = 20;

function render({ model, el }) {
  el.classList.add("irlab-sheet");
  const tip = new Tip(el);

  function choose(pick) {
    if (pick === null) return;
    model.set("chosen", pick);
    model.save_changes();
  }

  /** Lets the pointer and the keyboard read and pick a part's cells. Together they are one stop for Tab. */
  function enliven(elements, cells, partNumber) {
    const all = elements.flat();
    elements.forEach((line, row) =>
      line.forEach((element, column) => {
        const { tip: words, pick } = cells[row][column];
        const read = () => tip.show(words, element.getBoundingClientRect());
        keepingFocus(`${partNumber} ${row} ${column}`, element);
        element.tabIndex = element === all[0] ? 0 : -1;
        if (pick !== null) element.style.cursor = "pointer";
        element.onpointerenter = read;
        element.onpointerleave = element.onblur = () => tip.hide();
        element.onclick = () => choose(pick);
        element.onfocus = () => {
          for (const other of all) other.tabIndex = other === element ? 0 : -1;
          read();
        };
        element.onkeydown = (event) => {
          const moved = movedCursor(event, [row, column], elements.length, line.length);
          if (moved) elements[moved[0]][moved[1]].focus();
          if (event.key !== "Enter" && event.key !== " ") return;
          event.preventDefault();
          choose(pick);
        };
      }),
    );
  }

  function figure({ title, axes }, content) {
    const caption = axes && html("p.axes.muted", {}, axes);
    return html("figure", {}, html("h4", {}, title), html("div.scroll", { role: "group", ariaLabel: title }, content), caption);
  }

  const DRAW = {
    text: ({ text, colour }) => html("p.sentence", {}, html(colour ? `span.chip.${colour}` : "span", {}, text)),
    code: ({ text }) => html("p.sentence", {}, html("code", {}, text)),
    grid(part, number) {
      const labels = part.columns.map((label) => html("th", { scope: "col" }, label));
      const cellView = ({ colour, text }) => html(colour ? `td.chip.${colour}` : "td", {}, text);
      const cells = part.cells.map((line) => line.map(cellView));
      enliven(cells, part.cells, number);
      const lines = cells.map((line, row) => html("tr", {}, html("th", { scope: "row" }, part.rows[row]), ...line));
      const kind = part.columns.length > DENSE_COLUMNS ? "table.dense" : "table";
      return figure(part, html(kind, {}, html("tr", {}, html("td.corner"), ...labels), ...lines));
    },
    bars(part, number) {
      const most = Math.max(...part.cells.map(({ text }) => Number(text)));
      const bars = part.cells.map((each, at) => {
        const filled = html(`span.chip.${each.colour}`);
        filled.style.height = `${(90 * Number(each.text)) / most}px`;
        const label = html("span.muted", {}, part.columns[at]);
        return html("div.bar", { role: "img", ariaLabel: each.tip }, each.text, filled, label);
      });
      enliven([bars], [part.cells], number);
      return figure(part, html("div.bars", {}, ...bars));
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
    const hint = parts.some((part) => part.cells) && html("p.muted", {}, HINT);
    tip.hide();
    const drawn = parts.map((part, number) => DRAW[part.kind](part, number));
    body.replaceChildren(html("div", {}, html("div.parts", {}, ...drawn), hint));
  });
}

export default { render };
