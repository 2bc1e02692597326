// A canvas of cells that is sharp on any screen, takes its colours from the CSS, and has a cursor.

const MARGIN = { left: 24, top: 16 };
const LARGEST_CELL = 26;
const NARROWEST_WITH_NUMBER = 12;
const LOWEST_WITH_NUMBER = 11;
const COLOUR_NAMES = ["ink", "muted", "line", "on-fill", "blue", "orange", "green", "yellow"];

class Grid {
  /** `onPoint(row, column)` returns the words for a cell. It gets -1 when nothing is pointed at. */
  constructor(label, tip, onPoint) {
    Object.assign(this, { tip, onPoint, cursor: [0, 0] });
    const ariaLabel = `${label} The arrow keys read it cell by cell.`;
    this.canvas = html("canvas", { role: "application", ariaLabel, tabIndex: 0 });
    this.canvas.onpointermove = ({ offsetX, offsetY }) =>
      this.point(Math.floor((offsetY - MARGIN.top) / this.tall), Math.floor((offsetX - MARGIN.left) / this.wide));
    this.canvas.onpointerleave = this.canvas.onblur = () => this.point(-1, -1);
    this.canvas.onfocus = () => this.canvas.matches(":focus-visible") && this.pointAtCursor();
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
    const top = canvas.top + MARGIN.top + row * this.tall;
    this.tip.show(words, { left: canvas.left + MARGIN.left + column * this.wide, top, bottom: top + this.tall });
  }

  pointAtCursor() {
    this.point(...this.cursor);
    this.tip.element.scrollIntoView({ block: "nearest" });
  }

  /** Clears the canvas for a new drawing. It grows past `tallest` only to keep its numbers readable. */
  start(rows, columns, { tallest, lowest = 1 }) {
    Object.assign(this, { rows, columns });
    const room = this.canvas.parentElement.clientWidth - MARGIN.left - 2;
    this.wide = clamped(room / columns, 1, LARGEST_CELL);
    this.tall = clamped(tallest / rows, lowest, Math.max(this.wide, LOWEST_WITH_NUMBER + 1));
    const width = MARGIN.left + columns * this.wide + 2;
    const height = MARGIN.top + rows * this.tall + 2;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    const style = getComputedStyle(this.canvas);
    this.colours = Object.fromEntries(COLOUR_NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    this.pen = this.canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.translate(MARGIN.left, MARGIN.top);
    Object.assign(this.pen, { textAlign: "center", textBaseline: "middle" });
    this.pen.font = `${clamped(Math.min(this.tall - 2, this.wide * 0.62), 8.5, 12)}px sans-serif`;
  }

  fill(row, column, width, colour, height = 1) {
    const lessGap = (length) => (length > 5 ? length - 1 : length);
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(column * this.wide, row * this.tall, lessGap(width * this.wide), lessGap(height * this.tall));
  }

  outline(row, column, width, height = 1) {
    const lineWidth = Math.min(this.wide, this.tall) > 5 ? 1.5 : 0.7;
    Object.assign(this.pen, { strokeStyle: this.colours.ink, lineWidth });
    this.pen.strokeRect(column * this.wide, row * this.tall, width * this.wide - 1, height * this.tall - 1);
  }

  outlinePointed() {
    if (this.pointed) this.outline(...this.pointed, 1);
  }

  /** Whether this many cells have room for a number, with a gap to the next. */
  fits(width) {
    return width * this.wide >= NARROWEST_WITH_NUMBER && this.tall >= LOWEST_WITH_NUMBER;
  }

  write(row, column, width, text, colour) {
    if (!this.fits(width)) return;
    this.pen.fillStyle = this.colours[colour];
    const widest = width * this.wide - 4;
    this.pen.fillText(text, (column + width / 2) * this.wide - 0.5, (row + 0.5) * this.tall, widest);
  }

  /** A row that holds only words and a line, to part the rows below it from those above. */
  heading(row, text) {
    this.pen.save();
    Object.assign(this.pen, { fillStyle: this.colours.ink, font: "10px sans-serif", textAlign: "left" });
    const middle = (row + 0.5) * this.tall;
    const start = this.pen.measureText(text).width + 6;
    this.pen.fillText(text, 0, middle);
    this.pen.fillStyle = this.colours.muted;
    this.pen.fillRect(start, middle, this.columns * this.wide - start, 1);
    this.pen.restore();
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
