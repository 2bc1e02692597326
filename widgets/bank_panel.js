// One layout in the bank explorer: the queues at the banks, and the tile. views/bank_scene.py makes its data.

const TALLEST_TILE = 480;
const TALLEST_QUEUES = 370;

function lanesText(lanes) {
  if (lanes.length > 4) return `${lanes.length} lanes`;
  const numbers = [...lanes].sort((a, b) => a - b).join(", ");
  return lanes.length === 1 ? `lane ${numbers}` : `lanes ${numbers}`;
}

class Panel {
  constructor(data, player, tip) {
    Object.assign(this, { data, player, pointed: null });
    this.hasGroups = data.groups.length > 1;
    const tileLabel = `The ${data.name} tile, with each element's bank.`;
    this.tile = new Grid(tileLabel, tip, (row, column) => this.point(this.inTile(row, column)));
    const queuesLabel = `The queues at the banks. ${data.words}`;
    this.queues = new Grid(queuesLabel, tip, (row, bank) => this.point(this.inQueues(row, bank)));
    this.status = html("p.status");

    const name = html(`span.chip.${data.wavefronts > data.ideal ? "orange" : "blue"}`, {}, data.name);
    const formula = data.formula && html("p.formula.muted", {}, "[row, col] is at ", html("code", {}, data.formula));
    const queuesTitle = html("h4", {}, "Which lanes queue at each bank?");
    const tileTitle = html("h4", {}, "Which bank holds each element?");
    const pictures = html(
      "div.pictures",
      {},
      html("div.queues", {}, queuesTitle, this.status, this.queues.canvas),
      html("div.tile", {}, tileTitle, formula || html("p"), this.tile.canvas),
    );
    this.element = html("section.panel", {}, html("p.cost", {}, name, " ", data.words), pictures);
  }

  colourOf({ wavefront, conflict }) {
    if (wavefront < this.player.step) return "green";
    if (wavefront === this.player.step) return "yellow";
    return conflict ? "orange" : "blue";
  }

  /** Row 0 holds the banks. Below come the wavefronts, with a heading before each group of lanes. */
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

  asksOf(request, bank) {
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
    return { bank, request, words: `${place}, for ${lanesText(lanes)} in wavefront ${request.wavefront}.` };
  }

  inQueues(row, bank) {
    if (row < 0) return null;
    const unlifted = row + Math.round(this.lift);
    const asking = this.data.requests.filter((request) => this.asksOf(request, bank));
    const request = row > 0 && asking.find(({ wavefront }) => this.rowOf(wavefront) === unlifted);
    if (request) {
      const [tileRow, column] = request.cells[0];
      const served = `Wavefront ${request.wavefront} serves ${lanesText(request.lanes)}`;
      return { bank, request, words: `${served} from row ${tileRow}, column ${column}.` };
    }
    // Each group of lanes has its own queue at the bank.
    const { groups } = this.data;
    const group = groups.findLast(({ first }) => this.rowOf(first) - 1 <= unlifted) ?? groups[0];
    const length = asking.filter((each) => each.group === group.group).length;
    const whose = this.hasGroups ? ` for ${group.lanes}` : "";
    return { bank, words: `Bank ${bank} has ${length} in its queue${whose}. Its elements are outlined in the tile.` };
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
    const { rows, columns, padding, requests, elements_per_lane: width, elements_per_word: wordWidth } = this.data;
    const grid = this.tile;
    grid.start(rows, columns + padding, { tallest: TALLEST_TILE });
    grid.pen.globalAlpha = 0.35;
    grid.fill(0, 0, columns, "line", rows);
    grid.pen.globalAlpha = 1;
    const shaded = new Set();
    for (const request of requests) {
      for (const [row, column] of request.cells) {
        grid.fill(row, column, width, this.colourOf(request));
        if (request.wavefront === this.player.step) grid.outline(row, column, width);
        if (!grid.fits(wordWidth)) grid.write(row, column, width, request.bank, "on-fill");
        for (let step = 0; step < width; step++) shaded.add(row * columns + column + step);
      }
    }
    this.writeBanks(shaded);
    for (const [row, column] of this.pointed?.request?.cells ?? []) grid.outline(row, column, width);
    for (let row = 0; row < rows; row++) {
      for (let column = columns; column < columns + padding; column++) grid.write(row, column, 1, "·", "muted");
      if (row % tickStep(grid.tall) === 0) grid.tick(row, { row });
    }
    for (let column = 0; column < columns; column += tickStep(grid.wide)) grid.tick(column, { column });
    grid.outlinePointed();
  }

  writeBanks(shaded) {
    const { columns, banks } = this.data;
    const grid = this.tile;
    banks.forEach((bank, at) => {
      const row = Math.floor(at / columns);
      const column = at % columns;
      if (column === 0 || banks[at - 1] !== bank || grid.fits(1)) {
        // Small elements that share a word share its number.
        let run = 1;
        while (!grid.fits(1) && column + run < columns && banks[at + run] === bank) run++;
        grid.write(row, column, run, bank, shaded.has(at) ? "on-fill" : "muted");
      }
      if (bank === this.pointed?.bank && !this.pointed.request) grid.outline(row, column, 1);
    });
  }

  drawQueues() {
    const { requests, groups, wavefronts, bank_count: banks, banks_per_lane: width } = this.data;
    const { lift, queues: grid } = this;
    grid.start(1 + this.rowOf(wavefronts), banks, { tallest: TALLEST_QUEUES, lowest: LOWEST_WITH_NUMBER });
    for (const request of requests) {
      const row = this.rowOf(request.wavefront) - lift;
      if (row <= 0) continue;
      const [firstLane, ...others] = request.lanes;
      grid.fill(row, request.bank, width, this.colourOf(request));
      grid.write(row, request.bank, width, others.length ? `${firstLane}+` : firstLane, "on-fill");
      const standsOut = request.wavefront === this.player.step || request === this.pointed?.request;
      if (standsOut) grid.outline(row, request.bank, width);
    }
    for (let wavefront = 1; wavefront <= wavefronts; wavefront++) {
      const row = this.rowOf(wavefront) - lift;
      if (row >= 1) grid.tick(wavefront, { row });
    }
    for (const { first, lanes } of this.hasGroups ? groups : []) {
      const row = this.rowOf(first) - 1 - lift;
      if (row >= 1) grid.heading(row, lanes);
    }
    this.drawBanks(); // last, so that a lane which is served slides in underneath
    if (this.pointed?.bank !== undefined) grid.outline(0, this.pointed.bank, 1);
    grid.outlinePointed();
  }

  drawBanks() {
    const { requests, bank_count: banks } = this.data;
    const grid = this.queues;
    const served = requests.filter(({ wavefront }) => wavefront === this.player.step);
    for (let bank = 0; bank < banks; bank++) {
      const isBusy = served.some((request) => this.asksOf(request, bank));
      grid.fill(0, bank, 1, isBusy ? "yellow" : "line");
      grid.write(0, bank, 1, bank, isBusy ? "on-fill" : "ink");
    }
    if (grid.fits(1)) {
      grid.tick(`the ${banks} banks`, { column: (banks - 1) / 2 });
      return;
    }
    for (let bank = 0; bank < banks; bank += 8) grid.tick(bank || "bank 0", { column: bank });
  }
}
