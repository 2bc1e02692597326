// The bank explorer. Python sends every wavefront at once, so playing needs no kernel.

const COLOUR_KEY = { blue: "alone", orange: "in conflict", yellow: "now", green: "served" };

/** Step 0 is before the first wavefront, and `last + 1` after the last. `position` glides towards `step`. */
class Player {
  constructor(el) {
    Object.assign(this, { el, step: 0, position: 0, panels: [], timer: null });
    const button = (text, onclick) => html("button", { type: "button", onclick }, text);
    this.playButton = button("Play", () => (this.timer ? this.pause() : this.play()));
    const stepBy = (count) => () => {
      this.pause();
      this.go(this.step + count);
    };
    const key = Object.entries(COLOUR_KEY).map(([colour, text]) => html(`span.chip.${colour}`, {}, text));
    this.element = html(
      "div.player",
      {},
      this.playButton,
      button("Step", stepBy(1)),
      button("Back", stepBy(-1)),
      button("Reset", stepBy(-Infinity)),
      html("span.key", {}, ...key),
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
  const tip = new Tip(el);
  const panels = html("div");
  const note = html("p.muted");
  el.classList.add("irlab-banks");
  follow(model, el, (scene, body) => {
    if (!body.firstChild) body.append(player.element, panels, note);
    const shown = scene.panels.map((data) => new Panel(data, player, tip));
    tip.hide();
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
