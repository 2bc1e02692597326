// The bank explorer. Python sends every wavefront at once, so playing needs no kernel.

const COLOUR_KEY = { blue: "alone", orange: "in conflict", yellow: "now", green: "served" };

function colourKey() {
  const chip = ([colour, text]) => html(`span.chip.${colour}`, {}, text);
  return html("span.key", {}, ...Object.entries(COLOUR_KEY).map(chip));
}

/**
 * The buttons that play the wavefronts. Step 0 is before the first wavefront, and `last + 1` is
 * after the last. `position` glides towards `step`.
 */
class Player {
  constructor(el) {
    this.el = el;
    this.step = 0;
    this.position = 0;
    this.panels = [];
    this.timer = null;
    const button = (text, onclick) => html("button", { type: "button", onclick }, text);
    this.playButton = button("Play", () => this.playOrPause());
    const buttons = [
      this.playButton,
      button("Step", () => this.stepBy(1)),
      button("Back", () => this.stepBy(-1)),
      button("Reset", () => this.stepBy(-Infinity)),
    ];
    this.element = html("div.player", {}, ...buttons, colourKey());
  }

  get isDone() {
    return this.step > this.last;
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

  stepBy(count) {
    this.pause();
    this.go(this.step + count);
  }

  playOrPause() {
    if (this.timer) this.pause();
    else this.play();
  }

  play() {
    this.go(this.isDone ? 1 : this.step + 1);
    const millisecondsPerStep = clamped(4000 / this.last, 180, 700);
    this.timer = setInterval(() => this.advance(), millisecondsPerStep);
    this.playButton.textContent = "Pause";
  }

  advance() {
    if (this.isDone) this.pause();
    else this.go(this.step + 1);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.playButton.textContent = "Play";
  }

  go(step) {
    this.step = clamped(step, 0, this.last + 1);
    this.el.dataset.step = this.step;
    const isFar = Math.abs(this.step - this.position) > 2;
    const wantsNoMotion = matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (isFar || wantsNoMotion) this.position = this.step;
    this.glide();
  }

  glide() {
    cancelAnimationFrame(this.frame);
    const distance = this.step - this.position;
    if (Math.abs(distance) < 0.05) this.position = this.step;
    else this.position += distance * 0.35;
    this.draw();
    if (this.position !== this.step) this.frame = requestAnimationFrame(() => this.glide());
  }

  draw() {
    // The width is 0 while the page is hidden, as it is during a change of theme.
    this.drawnWidth = this.el.clientWidth;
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
