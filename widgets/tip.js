// The reading of one cell, shown beside the pointer or the keyboard's cursor.

const TIP_GAP = 8;

class Tip {
  constructor(el) {
    this.el = el;
    this.element = html("div.pointer", { role: "status", hidden: true });
    el.append(this.element);
    el.addEventListener("keydown", ({ key }) => key === "Escape" && this.hide());
  }

  /** `cell` is a rectangle on the screen. The tip goes below it, or above where there is no room. */
  show(text, cell) {
    this.element.textContent = text;
    this.element.hidden = !text;
    Object.assign(this.element.style, { left: "0", top: "0" }); // so that its size does not depend on its last place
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
