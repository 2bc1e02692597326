// One layout in the bank explorer: the queues at the banks, and the tile.
// views/bank_scene.py makes its data.

const TALLEST_TILE = 480;
const TALLEST_QUEUES = 370;

function lanesText(lanes) {
  if (lanes.length > 4) return `${lanes.length} lanes`;
  const numbers = [...lanes].sort((a, b) => a - b).join(", ");
  return lanes.length === 1 ? `lane ${numbers}` : `lanes ${numbers}`;
}

function formulaView(formula) {
  if (!formula) return html("p");
  return html("p.formula.muted", {}, "[row, col] is at ", html("code", {}, formula));
}

class Panel {
  constructor(data, player, tip) {
    this.data = data;
    this.player = player;
    this.pointed = null;
    this.hasGroups = data.groups.length > 1;
    const tileLabel = `The ${data.name} tile, with each element's bank.`;
    this.tile = new Grid(tileLabel, tip, (row, column) => this.point(this.inTile(row, column)));
    const queuesLabel = `The queues at the banks. ${data.words}`;
    this.queues = new Grid(queuesLabel, tip, (row, bank) => this.point(this.inQueues(row, bank)));
    this.status = html("p.status");

    const colour = data.wavefronts > data.ideal ? "orange" : "blue";
    const cost = html("p.cost", {}, html(`span.chip.${colour}`, {}, data.name), " ", data.words);
    const queuesTitle = html("h4", {}, "Which lanes queue at each bank?");
    const queues = html("div.queues", {}, queuesTitle, this.status, this.queues.canvas);
    const tileTitle = html("h4", {}, "Which bank holds each element?");
    const tile = html("div.tile", {}, tileTitle, formulaView(data.formula), this.tile.canvas);
    this.element = html("section.panel", {}, cost, html("div.pictures", {}, queues, tile));
  }

  colourOf({ wavefront, conflict }) {
    if (wavefront < this.player.step) return "green";
    if (wavefront === this.player.step) return "yellow";
    return conflict ? "orange" : "blue";
  }

  /** The row of a wavefront. Row 0 holds the banks, and each group of lanes has a heading. */
  rowOf(wavefront) {
    if (!this.hasGroups) return wavefront;
    return wavefront + this.data.groups.filter(({ first }) => first <= wavefront).length;
  }

  /** By how many rows the queues have moved up. Once all is served they are shown whole again. */
  get lift() {
    const { position, step } = this.player;
    if (step > this.data.wavefronts) return 0;
    const liftAt = (wavefront) => Math.max(0, this.rowOf(wavefront) - 1);
    const from = Math.floor(position);
    return liftAt(from) + (position - from) * (liftAt(from + 1) - liftAt(from));
  }

  asksBank(request, bank) {
    return request.bank <= bank && bank < request.bank + this.data.banks_per_lane;
  }

  // What is pointed at: a bank, perhaps one request, and the words for it.

  inTile(row, column) {
    const { columns, banks, requests, elements_per_lane: width } = this.data;
    if (row < 0) return null;
    if (column >= columns) return { words: `Row ${row} ends in padding, which holds no element.` };
    const bank = banks[row * columns + column];
    const covers = ([itsRow, first]) => itsRow === row && first <= column && column < first + width;
    const request = requests.find(({ cells }) => cells.some(covers));
    const place = `Row ${row}, column ${column} is in bank ${bank}`;
    if (!request) return { bank, words: `${place}.` };
    const lanes = request.lanes.filter((_, index) => covers(request.cells[index]));
    const words = `${place}, for ${lanesText(lanes)} in wavefront ${request.wavefront}.`;
    return { bank, request, words };
  }

  inQueues(row, bank) {
    if (row < 0) return null;
    const unlifted = row + Math.round(this.lift);
    const asking = this.data.requests.filter((request) => this.asksBank(request, bank));
    const request = asking.find(({ wavefront }) => this.rowOf(wavefront) === unlifted);
    if (row > 0 && request) {
      const [tileRow, column] = request.cells[0];
      const served = `Wavefront ${request.wavefront} serves ${lanesText(request.lanes)}`;
      return { bank, request, words: `${served} from row ${tileRow}, column ${column}.` };
    }
    // Each group of lanes has its own queue at the bank.
    const { groups } = this.data;
    const group = groups.findLast(({ first }) => this.rowOf(first) - 1 <= unlifted) ?? groups[0];
    const length = asking.filter((each) => each.group === group.group).length;
    const whose = this.hasGroups ? ` for ${group.lanes}` : "";
    const queue = `Bank ${bank} has ${length} in its queue${whose}.`;
    return { bank, words: `${queue} Its elements are outlined in the tile.` };
  }

  point(pointed) {
    this.pointed = pointed;
    this.draw();
    return pointed?.words ?? "";
  }

  // Drawing

  draw() {
    this.drawTile();
    this.drawQueues();
    this.status.textContent = this.statusText();
  }

  statusText() {
    const { step } = this.player;
    const { requests, wavefronts } = this.data;
    if (step > wavefronts) return `Done after ${counted(wavefronts, "wavefront")}.`;
    const lanesWhere = (test) => requests.filter(test).flatMap(({ lanes }) => lanes);
    const waiting = lanesWhere(({ wavefront }) => wavefront > step).length;
    if (step === 0) return `${counted(waiting, "lane")} to serve. Each row is one wavefront.`;
    const now = lanesWhere(({ wavefront }) => wavefront === step);
    return `Wavefront ${step} of ${wavefronts} serves ${lanesText(now)}; ${waiting} still waiting.`;
  }

  drawTile() {
    const { rows, columns, padding, elements_per_lane: width } = this.data;
    const grid = this.tile;
    grid.start(rows, columns + padding, { tallest: TALLEST_TILE });
    grid.pen.globalAlpha = 0.35;
    grid.fill(0, 0, columns, "line", rows);
    grid.pen.globalAlpha = 1;
    const shaded = this.shadeRequestedElements();
    this.writeBanks(shaded);
    const pointedCells = this.pointed?.request?.cells ?? [];
    for (const [row, column] of pointedCells) grid.outline(row, column, width);
    this.labelTile();
    grid.outlinePointed();
  }

  /** Returns the elements that it shaded, by their row-major index. */
  shadeRequestedElements() {
    const { columns, requests, elements_per_lane: width, elements_per_word: wordWidth } = this.data;
    const grid = this.tile;
    const shaded = new Set();
    for (const request of requests) {
      for (const [row, column] of request.cells) {
        grid.fill(row, column, width, this.colourOf(request));
        if (request.wavefront === this.player.step) grid.outline(row, column, width);
        if (!grid.fits(wordWidth)) grid.write(row, column, width, request.bank, "on-fill");
        for (let step = 0; step < width; step++) shaded.add(row * columns + column + step);
      }
    }
    return shaded;
  }

  writeBanks(shaded) {
    const { columns, banks } = this.data;
    const grid = this.tile;
    banks.forEach((bank, at) => {
      const row = Math.floor(at / columns);
      const column = at % columns;
      const colour = shaded.has(at) ? "on-fill" : "muted";
      const startsWord = column === 0 || banks[at - 1] !== bank;
      if (grid.fits(1)) {
        grid.write(row, column, 1, bank, colour);
      } else if (startsWord) {
        // Small elements that share a word share its number.
        let run = 1;
        while (column + run < columns && banks[at + run] === bank) run++;
        grid.write(row, column, run, bank, colour);
      }
      if (bank === this.pointed?.bank && !this.pointed.request) grid.outline(row, column, 1);
    });
  }

  /** Dots the padding, and numbers the rows and columns. */
  labelTile() {
    const { rows, columns, padding } = this.data;
    const grid = this.tile;
    for (let row = 0; row < rows; row++) {
      for (let pad = 0; pad < padding; pad++) grid.write(row, columns + pad, 1, "·", "muted");
      if (row % tickStep(grid.cellHeight) === 0) grid.tick(row, { row });
    }
    const columnStep = tickStep(grid.cellWidth);
    for (let column = 0; column < columns; column += columnStep) grid.tick(column, { column });
  }

  drawQueues() {
    const { requests, wavefronts, bank_count: banks, banks_per_lane: width } = this.data;
    const grid = this.queues;
    const lift = this.lift;
    const rows = 1 + this.rowOf(wavefronts);
    grid.start(rows, banks, { tallest: TALLEST_QUEUES, lowest: LOWEST_WITH_NUMBER });
    for (const request of requests) {
      const row = this.rowOf(request.wavefront) - lift;
      if (row <= 0) continue;
      const [firstLane, ...others] = request.lanes;
      grid.fill(row, request.bank, width, this.colourOf(request));
      grid.write(row, request.bank, width, others.length ? `${firstLane}+` : firstLane, "on-fill");
      const standsOut = request.wavefront === this.player.step || request === this.pointed?.request;
      if (standsOut) grid.outline(row, request.bank, width);
    }
    this.labelQueues(lift);
    this.drawBanks(); // last, so that a lane which is served slides in underneath
    if (this.pointed?.bank !== undefined) grid.outline(0, this.pointed.bank, 1);
    grid.outlinePointed();
  }

  /** Numbers the wavefronts, and names each group of lanes. */
  labelQueues(lift) {
    for (let wavefront = 1; wavefront <= this.data.wavefronts; wavefront++) {
      const row = this.rowOf(wavefront) - lift;
      if (row >= 1) this.queues.tick(wavefront, { row });
    }
    if (!this.hasGroups) return;
    for (const { first, lanes } of this.data.groups) {
      const row = this.rowOf(first) - 1 - lift;
      if (row >= 1) this.queues.heading(row, lanes);
    }
  }

  drawBanks() {
    const { requests, bank_count: banks } = this.data;
    const grid = this.queues;
    const served = requests.filter(({ wavefront }) => wavefront === this.player.step);
    for (let bank = 0; bank < banks; bank++) {
      const isBusy = served.some((request) => this.asksBank(request, bank));
      grid.fill(0, bank, 1, isBusy ? "yellow" : "line");
      grid.write(0, bank, 1, bank, isBusy ? "on-fill" : "ink");
    }
    if (grid.fits(1)) {
      grid.tick(`the ${banks} banks`, { column: (banks - 1) / 2 });
      return;
    }
    grid.tick("bank 0", { column: 0 });
    for (let bank = 8; bank < banks; bank += 8) grid.tick(bank, { column: bank });
  }
}
