// The rule explorer: the verdict, the diff, and each rule's guards with a switch beside them.

const STATUS = { ok: ["blue", "✓ holds"], STOP: ["orange", "✗ stops"], IGNORED: ["red", "✗ ignored"] };
const OUTCOME = { applied: "green", passed: "green", stopped: "orange", rejected: "red", crashed: "red" };

function verdictColour({ failed, diff }) {
  if (failed) return "red";
  return diff.length ? "green" : "blue";
}

function render({ model, el }) {
  el.classList.add("irlab-rules");
  const opened = new Map(); // what the reader opened or closed, which outlasts a redraw

  function guardSwitch(name, locked, place) {
    const onchange = ({ target }) => {
      const others = model.get("switched_off").filter((other) => other !== name);
      model.set("switched_off", target.checked ? others : [...others, name]);
      model.save_changes();
    };
    const checked = !locked && !model.get("switched_off").includes(name);
    const box = html("input", { type: "checkbox", role: "switch", checked, disabled: locked, onchange });
    box.dataset.guard = name;
    return html("label", {}, keepingFocus(place, box), html("code", {}, name));
  }

  function stepView(step) {
    const key = `${step.title} ${step.rule}`;
    const guards = step.guards.map(({ name, status, detail, upstream, locked }) => html(
      "div.guard",
      {},
      guardSwitch(name, locked, `${key} ${name}`),
      html("span", {}, html(`span.chip.${STATUS[status][0]}`, {}, STATUS[status][1])),
      html("span.detail", {}, detail, upstream && html("em.muted", {}, ` (${upstream})`)),
    ));
    const outcome = html(`span.outcome.chip.${OUTCOME[step.outcome]}`, {}, step.conclusion);
    const heading = keepingFocus(key, html("summary", {}, html("code", {}, step.title), `: ${step.rule} `, outcome));
    const details = html("details.step", { open: opened.get(key) ?? step.open }, heading, html("div.guards", {}, ...guards));
    heading.onclick = () => opened.set(key, !details.open);
    return details;
  }

  function draw(scene, body) {
    const line = ([mark, text]) => html(`div.${{ "+": "added", "-": "removed" }[mark] ?? ""}`, {}, `${mark} ${text}`);
    const off = scene.switched_off.map((name) => guardSwitch(name, false, name));
    const quiet = scene.steps.filter((step) => !step.open);
    const others = html("details.others", { open: opened.get("") ?? false }, html("summary.muted", {}, `Rules that did not apply: ${quiet.length}`), ...quiet.map(stepView));
    others.firstChild.onclick = () => opened.set("", !others.open);
    const parts = [
      html("p.verdict", {}, html(`span.chip.${verdictColour(scene)}`, {}, scene.verdict)),
      ...scene.messages.map(message),
      scene.diff.length > 0 && scrolling("div.diff", "What changes in the IR", ...scene.diff.map(line)),
      scene.steps.length > 0 && html("h4", {}, "Why? Untick a rule's guard to see what it is for."),
      ...scene.steps.filter((step) => step.open).map(stepView),
      quiet.length > 0 && others,
      scene.steps_left_out > 0 && html("p.muted", {}, `.result.steps has ${counted(scene.steps_left_out, "more step")}.`),
      off.length > 0 && html("p.off", {}, "Switched off: ", ...off),
    ];
    body.replaceChildren(...parts.filter(Boolean));
  }

  follow(model, el, draw);
}

export default { render };
