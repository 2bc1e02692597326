// The reading of one cell, shown beside the pointer or the keyboard's cursor.

const TIP_GAP = 8;

class Tip {
  constructor(el) {
    this.el = el;
    this.element = html("div.pointer", { role: "status", hidden: true });
    el.append(this.element);
    el.addEventListener("keydown", ({ key }) => {
      if (key === "Escape") this.hide();
    });
  }

  /** Shows `text` below `cell`, a rectangle on the screen, or above it if there is no room. */
  show(text, cell) {
    this.element.textContent = text;
    this.element.hidden = !text;
    // It is measured in the corner, so that its size does not depend on its last place.
    Object.assign(this.element.style, { left: "0", top: "0" });
    const { offsetWidth: width, offsetHeight: height } = this.element;
    const frame = this.el.getBoundingClientRect();
    const page = this.el.closest(".jp-WindowedPanel-outer")?.getBoundingClientRect();
    const floor = Math.min(frame.bottom, page?.bottom ?? innerHeight);
    const fitsBelow = cell.bottom + TIP_GAP + height <= floor;
    const top = fitsBelow ? cell.bottom + TIP_GAP : cell.top - TIP_GAP - height;
    this.element.style.left = `${clamped(cell.left - frame.left, 0, frame.width - width)}px`;
    this.element.style.top = `${top - frame.top}px`;
  }

  hide() {
    this.element.hidden = true;
  }
}
