// The bank explorer. Python sends every wavefront at once, so playing needs no kernel.

const MARGIN = { left: 24, top: 16 };
const LARGEST_CELL = 26;
const SMALLEST_WITH_NUMBER = 9;
const TALLEST = 480;
const HINT = "Point at an element, a bank or a lane.";

function lanesText(lanes) {
  if (lanes.length > 4) return `${lanes.length} lanes`;
  return `lane${lanes.length > 1 ? "s" : ""} ${[...lanes].sort((a, b) => a - b).join(", ")}`;
}

/** A canvas of cells that is sharp on any screen and takes its colours from the CSS. */
class Grid {
  constructor(label, onHover) {
    this.canvas = html("canvas", { role: "img", ariaLabel: label });
    this.canvas.onpointermove = ({ offsetX, offsetY }) =>
      onHover(Math.floor((offsetY - MARGIN.top) / this.tall), Math.floor((offsetX - MARGIN.left) / this.wide));
    this.canvas.onpointerleave = () => onHover(-1, -1);
  }

  /** Cells are square, unless that would make them too low for a number. */
  start(rows, columns) {
    const room = this.canvas.parentElement.clientWidth - MARGIN.left - 2;
    this.wide = Math.max(1, Math.min(LARGEST_CELL, room / columns));
    this.tall = Math.min(Math.max(this.wide, 12), TALLEST / rows);
    const [width, height] = [MARGIN.left + columns * this.wide + 2, MARGIN.top + rows * this.tall + 2];
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    const style = getComputedStyle(this.canvas);
    const names = ["ink", "muted", "line", "on-fill", "blue", "orange", "green", "yellow"];
    this.colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    this.pen = this.canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.translate(MARGIN.left, MARGIN.top);
    Object.assign(this.pen, { textAlign: "center", textBaseline: "middle" });
    this.pen.font = `${Math.max(7, Math.min(12, this.tall * 0.68))}px sans-serif`;
  }

  fill(row, column, width, colour, height = 1) {
    const gap = (length) => (length > 5 ? length - 1 : length);
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(column * this.wide, row * this.tall, gap(width * this.wide), gap(height * this.tall));
  }

  outline(row, column, width, height = 1) {
    Object.assign(this.pen, { strokeStyle: this.colours.ink, lineWidth: Math.min(this.wide, this.tall) > 5 ? 1.5 : 0.7 });
    this.pen.strokeRect(column * this.wide, row * this.tall, width * this.wide - 1, height * this.tall - 1);
  }

  fits(width) {
    return Math.min(width * this.wide, this.tall) >= SMALLEST_WITH_NUMBER;
  }

  write(row, column, width, text, colour) {
    if (!this.fits(width)) return;
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillText(text, (column + width / 2) * this.wide - 0.5, (row + 0.5) * this.tall, width * this.wide - 1);
  }

  /** A label in the margin, beside a row or above a column. */
  tick(text, { row, column }) {
    this.pen.save();
    Object.assign(this.pen, { fillStyle: this.colours.muted, font: "10px sans-serif" });
    if (row === undefined) this.pen.fillText(text, (column + 0.5) * this.wide, -MARGIN.top / 2);
    else this.pen.fillText(text, -MARGIN.left / 2, (row + 0.5) * this.tall);
    this.pen.restore();
  }
}

/** How many cells of this size must lie between two labels. */
const tickStep = (size) => 2 ** Math.max(0, Math.ceil(Math.log2(22 / size)));

/** One layout: its tile on the left, its queues on the right. */
class Panel {
  constructor(data, player) {
    Object.assign(this, { data, player, hovered: null });
    this.tile = new Grid(`The ${data.name} tile, with each element's bank`, (row, column) => this.hoverTile(row, column));
    this.queues = new Grid(`The queues at the banks. ${data.words}`, (row, bank) => this.hoverQueue(row, bank));
    this.status = html("p.status");
    this.pointer = html("p.pointer.muted", {}, HINT);
    const cost = html(`span.chip.${data.wavefronts > data.ideal ? "orange" : "blue"}`, {}, data.name);
    this.element = html(
      "section.panel",
      {},
      html("p.cost", {}, cost, " ", data.words),
      data.formula && html("p.formula.muted", {}, "Element [row, col] is stored at ", html("code", {}, data.formula)),
      html("div.lines", {}, this.pointer, this.status),
      html(
        "div.pictures",
        {},
        html("div.tile", {}, html("h4", {}, "Which bank holds each element?"), this.tile.canvas),
        html("div.queues", {}, html("h4", {}, "Which lanes queue at each bank?"), this.queues.canvas),
      ),
    );
  }

  colourOf({ wavefront, conflict }) {
    const { step } = this.player;
    return wavefront < step ? "green" : wavefront === step ? "yellow" : conflict ? "orange" : "blue";
  }

  /** How far the queues have moved up. Once all is served they are shown whole again. */
  get served() {
    const { position } = this.player;
    return this.player.step > this.data.wavefronts ? 0 : Math.max(0, position - 1);
  }

  hoverTile(row, column) {
    const { rows, columns, banks, requests, elements_per_lane: width } = this.data;
    if (row < 0 || row >= rows || column < 0 || column >= columns) return this.hover(null, HINT);
    const bank = banks[row * columns + column];
    const covers = ([r, c]) => r === row && c <= column && column < c + width;
    const request = requests.find(({ cells }) => cells.some(covers));
    const lanes = request?.lanes.filter((_, i) => covers(request.cells[i]));
    const use = request ? `, for ${lanesText(lanes)} in wavefront ${request.wavefront}` : "";
    this.hover({ bank, request }, `Row ${row}, column ${column} is in bank ${bank}${use}.`);
  }

  hoverQueue(row, bank) {
    if (bank < 0 || bank >= this.data.bank_count || row < 0) return this.hover(null, HINT);
    const queue = this.data.requests.filter((r) => r.bank <= bank && bank < r.bank + this.data.banks_per_lane);
    const request = row > 0 && queue.find(({ wavefront }) => wavefront === row + Math.round(this.served));
    const text = request
      ? `Wavefront ${request.wavefront} serves ${lanesText(request.lanes)} from row ${request.cells[0][0]}, column ${request.cells[0][1]}.`
      : `Bank ${bank} has ${queue.length} in its queue. Its elements are outlined in the tile.`;
    this.hover({ bank, request }, text);
  }

  hover(hovered, text) {
    this.hovered = hovered;
    this.pointer.textContent = text;
    this.draw();
  }

  draw() {
    this.drawTile();
    this.drawQueues();
    const { step } = this.player;
    const { requests, wavefronts } = this.data;
    const lanes = (test) => requests.filter(({ wavefront }) => test(wavefront)).flatMap((request) => request.lanes);
    const [now, waiting] = [lanes((w) => w === step), lanes((w) => w > step).length];
    if (step === 0) this.status.textContent = `${waiting} lanes are waiting. Each row is one wavefront.`;
    else if (step > wavefronts) this.status.textContent = `Done after ${wavefronts} wavefront${wavefronts > 1 ? "s" : ""}.`;
    else this.status.textContent = `Wavefront ${step} of ${wavefronts} serves ${lanesText(now)}; ${waiting} still waiting.`;
  }

  drawTile() {
    const { rows, columns, padding, banks, requests, elements_per_lane: width, elements_per_word: wordWidth } = this.data;
    const grid = this.tile;
    grid.start(rows, columns + padding);
    grid.pen.globalAlpha = 0.35;
    grid.fill(0, 0, columns, "line", rows);
    grid.pen.globalAlpha = 1;
    const shaded = new Set();
    for (const request of requests) {
      for (const [row, column] of request.cells) {
        grid.fill(row, column, width, this.colourOf(request));
        if (request.wavefront === this.player.step) grid.outline(row, column, width);
        if (!grid.fits(wordWidth)) grid.write(row, column, width, request.bank, "on-fill");
        for (let i = 0; i < width; i++) shaded.add(row * columns + column + i);
      }
    }
    banks.forEach((bank, at) => {
      const [row, column] = [Math.floor(at / columns), at % columns];
      if (column === 0 || banks[at - 1] !== bank || grid.fits(1)) {
        // Small elements that share a word share its number.
        let run = 1;
        while (!grid.fits(1) && column + run < columns && banks[at + run] === bank) run++;
        grid.write(row, column, run, bank, shaded.has(at) ? "on-fill" : "muted");
      }
      if (bank === this.hovered?.bank && !this.hovered.request) grid.outline(row, column, 1);
    });
    for (const [row, column] of this.hovered?.request?.cells ?? []) grid.outline(row, column, width);
    for (let row = 0; row < rows; row++) {
      for (let column = columns; column < columns + padding; column++) grid.write(row, column, 1, "·", "muted");
      if (row % tickStep(grid.tall) === 0) grid.tick(row, { row });
    }
    for (let column = 0; column < columns; column += tickStep(grid.wide)) grid.tick(column, { column });
  }

  drawQueues() {
    const { requests, wavefronts, bank_count: banks, banks_per_lane: width } = this.data;
    const grid = this.queues;
    grid.start(1 + wavefronts, banks);
    for (const request of requests) {
      const row = request.wavefront - this.served;
      if (row <= 0) continue;
      grid.fill(row, request.bank, width, this.colourOf(request));
      grid.write(row, request.bank, width, request.lanes[0] + (request.lanes.length > 1 ? "+" : ""), "on-fill");
      if (request.wavefront === this.player.step || request === this.hovered?.request) grid.outline(row, request.bank, width);
    }
    for (let wavefront = Math.ceil(this.served) + 1; wavefront <= wavefronts; wavefront++) {
      grid.tick(wavefront, { row: wavefront - this.served });
    }
    // The banks come last, so that a lane which is served slides in underneath.
    for (let bank = 0; bank < banks; bank++) {
      const isBusy = requests.some((r) => r.wavefront === this.player.step && r.bank <= bank && bank < r.bank + width);
      grid.fill(0, bank, 1, isBusy ? "yellow" : "line");
      grid.write(0, bank, 1, bank, isBusy ? "on-fill" : "ink");
    }
    if (grid.fits(1)) grid.tick(`the ${banks} banks`, { column: (banks - 1) / 2 });
    else for (let bank = 0; bank < banks; bank += 8) grid.tick(bank ? bank : "bank 0", { column: bank });
    if (this.hovered) grid.outline(0, this.hovered.bank, 1, 1 + wavefronts);
  }
}

/** Step 0 is before the first wavefront, and `last + 1` after the last. `position` glides towards `step`. */
class Player {
  constructor(el) {
    Object.assign(this, { el, step: 0, position: 0, panels: [], timer: null });
    const button = (text, onclick) => html("button", { type: "button", onclick }, text);
    this.playButton = button("Play", () => (this.timer ? this.pause() : this.play()));
    const stepBy = (count) => () => (this.pause(), this.go(this.step + count));
    const key = (colour, text) => html(`span.chip.${colour}`, {}, text);
    this.element = html(
      "div.player",
      {},
      this.playButton,
      button("Step", stepBy(1)),
      button("Back", stepBy(-1)),
      button("Reset", stepBy(-Infinity)),
      html("span.key", {}, key("blue", "waiting alone"), key("orange", "in a conflict"), key("yellow", "being served"), key("green", "served")),
    );
  }

  get last() {
    return Math.max(0, ...this.panels.map(({ data }) => data.wavefronts));
  }

  show(panels) {
    this.pause();
    this.panels = panels;
    this.position = 0;
    this.go(0);
  }

  play() {
    this.go(this.step > this.last ? 1 : this.step + 1);
    const advance = () => (this.step > this.last ? this.pause() : this.go(this.step + 1));
    this.timer = setInterval(advance, Math.min(700, Math.max(180, 4000 / this.last)));
    this.playButton.textContent = "Pause";
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.playButton.textContent = "Play";
  }

  go(step) {
    this.el.dataset.step = this.step = Math.max(0, Math.min(step, this.last + 1));
    const jumps = Math.abs(this.step - this.position) > 2 || matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (jumps) this.position = this.step;
    this.glide();
  }

  glide() {
    cancelAnimationFrame(this.frame);
    const left = this.step - this.position;
    this.position = Math.abs(left) < 0.05 ? this.step : this.position + left * 0.35;
    this.draw();
    if (this.position !== this.step) this.frame = requestAnimationFrame(() => this.glide());
  }

  draw() {
    this.drawnWidth = this.el.clientWidth; // 0 while the page is hidden, as it is during a change of theme
    for (const panel of this.panels) panel.draw();
  }
}

function render({ model, el }) {
  const player = new Player(el);
  const panels = html("div");
  const note = html("p.muted");
  el.classList.add("irlab-banks");
  follow(model, el, (scene, body) => {
    if (!body.firstChild) body.append(player.element, panels, note);
    const shown = scene.panels.map((data) => new Panel(data, player));
    panels.replaceChildren(...shown.map((panel) => panel.element));
    player.element.hidden = !shown.length;
    note.textContent = scene.note;
    player.show(shown);
  });

  // A canvas follows neither its width nor the theme by itself.
  const resized = new ResizeObserver(() => {
    if (player.drawnWidth !== el.clientWidth) requestAnimationFrame(() => player.draw());
  });
  const themed = new MutationObserver(() => player.draw());
  resized.observe(el);
  themed.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
  return () => {
    player.pause();
    resized.disconnect();
    themed.disconnect();
  };
}

export default { render };
