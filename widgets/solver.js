// The solver explorer: the layouts from best to worst, and the winner in every notation.

function rankingTable({ ranking, ideal }) {
  const most = Math.max(...ranking.map(({ wavefronts }) => wavefronts));
  const rows = ranking.map(({ name, wavefronts, bytes, formula }) => {
    if (wavefronts === null) return [name, "none", "", html("span.muted", {}, formula)];
    const colour = wavefronts > ideal ? "orange" : "blue";
    const bar = html(`span.bar.chip.${colour}`);
    bar.style.width = `${(60 * wavefronts) / most}px`;
    const cost = html("span.cost", {}, bar, ` ${wavefronts}`);
    return [name, cost, String(bytes), html("code", {}, formula)];
  });
  return table(["layout", "wavefronts", "bytes", "offset of [row, col]"], rows);
}

function spellingsTable({ spellings }) {
  const rows = spellings.map(([notation, text]) => {
    const selector = text.startsWith("no equivalent") ? "span.muted" : "code";
    return [notation, html(selector, {}, text)];
  });
  return table(["in", "it is"], rows);
}

function render({ model, el }) {
  el.classList.add("irlab-solver");
  follow(model, el, (scene, body) => {
    const question = "How many wavefronts does each layout take, for both accesses?";
    body.replaceChildren(
      html("h4", {}, `${question} The ideal is ${scene.ideal}.`),
      rankingTable(scene),
      html("p.reason", {}, scene.reason),
      html("h4", {}, "What is the winner called?"),
      spellingsTable(scene),
    );
  });
}

export default { render };
