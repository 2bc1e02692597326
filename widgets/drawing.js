// What every drawing does: follow the scene that Python sends.

/** Calls `draw(scene, body)` now and whenever there is a new scene. An error takes the drawing's place. */
function follow(model, el, draw) {
  const error = html("div.irlab-error", { role: "alert" });
  const body = html("div");
  el.classList.add("irlab");
  el.tabIndex = -1;
  el.append(error, body);
  let scenes = 0;

  function update() {
    const scene = model.get("scene");
    error.hidden = !scene.error;
    body.hidden = Boolean(scene.error);
    if (scene.error) showError(scene.error, error);
    else draw(scene, body);
    el.dataset.painted = ++scenes;
  }

  model.on("change:scene", () => redrawKeepingFocus(el, update));
  model.on("change:memory", () => remember(model));
  update();
  remember(model);
  keepKeysInExplorers();
  whenAttached(el, (explorer) => {
    labelControls(explorer);
    explorer.addEventListener("focusin", () => labelControls(explorer));
  });
}

/** The first line may wrap. The rest is source with a caret, which must stay in its column. */
function showError(text, element) {
  const [headline, ...excerpt] = text.split("\n");
  element.replaceChildren(html("p", {}, headline));
  if (excerpt.length) element.append(scrolling("pre.excerpt", "The line with the error", excerpt.join("\n")));
}

/** A drawing is made before it joins its controls, and only then gets a size. */
function whenAttached(el, callback) {
  const observer = new ResizeObserver(() => {
    const explorer = el.closest(".irlab-explorer");
    if (!explorer) return;
    observer.disconnect();
    callback(explorer);
  });
  observer.observe(el);
}
