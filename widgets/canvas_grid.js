// A canvas of cells that is sharp on any screen, takes its colours from the CSS, and has a cursor.

const MARGIN = { left: 24, top: 16 };
const LARGEST_CELL = 26;
const NARROWEST_WITH_NUMBER = 12;
const LOWEST_WITH_NUMBER = 11;
const LABEL_FONT = "10px sans-serif";
const PIXELS_BETWEEN_TICKS = 22;
const COLOUR_NAMES = ["ink", "muted", "line", "on-fill", "blue", "orange", "green", "yellow"];

class Grid {
  /** `onPoint(row, column)` returns the words for a cell, and gets -1 if none is pointed at. */
  constructor(label, tip, onPoint) {
    this.tip = tip;
    this.onPoint = onPoint;
    this.cursor = [0, 0];
    const ariaLabel = `${label} The arrow keys read it cell by cell.`;
    this.canvas = html("canvas", { role: "application", ariaLabel, tabIndex: 0 });
    this.canvas.onpointermove = ({ offsetX, offsetY }) => {
      const row = Math.floor((offsetY - MARGIN.top) / this.cellHeight);
      const column = Math.floor((offsetX - MARGIN.left) / this.cellWidth);
      this.point(row, column);
    };
    this.canvas.onpointerleave = () => this.point(-1, -1);
    this.canvas.onblur = () => this.point(-1, -1);
    this.canvas.onfocus = () => {
      if (this.canvas.matches(":focus-visible")) this.pointAtCursor();
    };
    this.canvas.onkeydown = (event) => {
      const moved = movedCursor(event, this.cursor, this.rows, this.columns);
      if (!moved) return;
      this.cursor = moved;
      this.pointAtCursor();
    };
  }

  point(row, column) {
    const isInside = row >= 0 && row < this.rows && column >= 0 && column < this.columns;
    this.pointed = isInside ? [row, column] : null;
    const words = isInside ? this.onPoint(row, column) : this.onPoint(-1, -1);
    const canvas = this.canvas.getBoundingClientRect();
    const top = canvas.top + MARGIN.top + row * this.cellHeight;
    const left = canvas.left + MARGIN.left + column * this.cellWidth;
    this.tip.show(words, { left, top, bottom: top + this.cellHeight });
  }

  pointAtCursor() {
    this.point(...this.cursor);
    this.tip.element.scrollIntoView({ block: "nearest" });
  }

  /** Clears the canvas for a new drawing. It passes `tallest` only to keep rows `lowest` high. */
  start(rows, columns, { tallest, lowest = 1 }) {
    this.rows = rows;
    this.columns = columns;
    const room = this.canvas.parentElement.clientWidth - MARGIN.left - 2;
    this.cellWidth = clamped(room / columns, 1, LARGEST_CELL);
    const highest = Math.max(this.cellWidth, LOWEST_WITH_NUMBER + 1);
    this.cellHeight = clamped(tallest / rows, lowest, highest);
    this.resizeCanvas();
    this.readColours();
    this.preparePen();
  }

  resizeCanvas() {
    const width = MARGIN.left + this.columns * this.cellWidth + 2;
    const height = MARGIN.top + this.rows * this.cellHeight + 2;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.canvas.style.width = `${width}px`;
    this.canvas.style.height = `${height}px`;
  }

  readColours() {
    const style = getComputedStyle(this.canvas);
    this.colours = {};
    for (const name of COLOUR_NAMES) this.colours[name] = style.getPropertyValue(`--${name}`);
  }

  preparePen() {
    const largestThatFits = Math.min(this.cellHeight - 2, this.cellWidth * 0.62);
    this.pen = this.canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.translate(MARGIN.left, MARGIN.top);
    this.pen.textAlign = "center";
    this.pen.textBaseline = "middle";
    this.pen.font = `${clamped(largestThatFits, 8.5, 12)}px sans-serif`;
  }

  /** Where a block of cells lies, in pixels. */
  rectangle(row, column, columns, rows) {
    return {
      x: column * this.cellWidth,
      y: row * this.cellHeight,
      width: columns * this.cellWidth,
      height: rows * this.cellHeight,
    };
  }

  fill(row, column, columns, colour, rows = 1) {
    const { x, y, width, height } = this.rectangle(row, column, columns, rows);
    const lessGap = (length) => (length > 5 ? length - 1 : length);
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(x, y, lessGap(width), lessGap(height));
  }

  outline(row, column, columns, rows = 1) {
    const { x, y, width, height } = this.rectangle(row, column, columns, rows);
    this.pen.strokeStyle = this.colours.ink;
    this.pen.lineWidth = Math.min(this.cellWidth, this.cellHeight) > 5 ? 1.5 : 0.7;
    this.pen.strokeRect(x, y, width - 1, height - 1);
  }

  outlinePointed() {
    if (this.pointed) this.outline(...this.pointed, 1);
  }

  /** Whether this many cells have room for a number, with a gap to the next. */
  fits(columns) {
    const isWideEnough = columns * this.cellWidth >= NARROWEST_WITH_NUMBER;
    return isWideEnough && this.cellHeight >= LOWEST_WITH_NUMBER;
  }

  write(row, column, columns, text, colour) {
    if (!this.fits(columns)) return;
    const centre = (column + columns / 2) * this.cellWidth - 0.5;
    const middle = (row + 0.5) * this.cellHeight;
    const widest = columns * this.cellWidth - 4;
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillText(text, centre, middle, widest);
  }

  /** A row that holds only words and a line, to part the rows below it from those above. */
  heading(row, text) {
    this.pen.save();
    this.pen.fillStyle = this.colours.ink;
    this.pen.font = LABEL_FONT;
    this.pen.textAlign = "left";
    const middle = (row + 0.5) * this.cellHeight;
    const start = this.pen.measureText(text).width + 6;
    this.pen.fillText(text, 0, middle);
    this.pen.fillStyle = this.colours.muted;
    this.pen.fillRect(start, middle, this.columns * this.cellWidth - start, 1);
    this.pen.restore();
  }

  /** A label in the margin, beside a row or above a column. */
  tick(text, { row, column }) {
    this.pen.save();
    this.pen.fillStyle = this.colours.muted;
    this.pen.font = LABEL_FONT;
    if (row === undefined) {
      this.pen.fillText(text, (column + 0.5) * this.cellWidth, -MARGIN.top / 2);
    } else {
      this.pen.fillText(text, -MARGIN.left / 2, (row + 0.5) * this.cellHeight);
    }
    this.pen.restore();
  }
}

/** How many cells of this size lie from one label to the next: a power of two. */
function tickStep(cellSize) {
  const doublings = Math.ceil(Math.log2(PIXELS_BETWEEN_TICKS / cellSize));
  return 2 ** Math.max(0, doublings);
}
