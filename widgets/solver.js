// The solver explorer: the layouts from best to worst, and the winner in every notation.

function render({ model, el }) {
  el.classList.add("irlab-solver");
  follow(model, el, (scene, body) => {
    const most = Math.max(...scene.ranking.map(({ wavefronts }) => wavefronts));
    const ranked = scene.ranking.map(({ name, wavefronts, bytes, formula }) => {
      if (wavefronts === null) return [name, "none", "", html("span.muted", {}, formula)];
      const bar = html(`span.bar.chip.${wavefronts > scene.ideal ? "orange" : "blue"}`);
      bar.style.width = `${(60 * wavefronts) / most}px`;
      return [name, html("span.cost", {}, bar, ` ${wavefronts}`), String(bytes), html("code", {}, formula)];
    });
    const spelled = scene.spellings.map(([name, text]) => [name, html(text.startsWith("no equivalent") ? "span.muted" : "code", {}, text)]);
    body.replaceChildren(
      html("h4", {}, `How many wavefronts does each layout take, for both accesses? The ideal is ${scene.ideal}.`),
      table(["layout", "wavefronts", "bytes", "offset of [row, col]"], ranked),
      html("p.reason", {}, scene.reason),
      html("h4", {}, "What is the winner called?"),
      table(["in", "it is"], spelled),
    );
  });
}

export default { render };
