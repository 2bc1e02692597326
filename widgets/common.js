// Put in front of every widget's own code. Text reaches the page through text nodes alone, so IR is never markup.

/** `html("p.note", {title: "x"}, "text", child)` makes <p class="note" title="x">. */
function html(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

function table(headings, rows) {
  const line = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, line("th", headings), ...rows.map((cells) => line("td", cells)));
}

const message = ([severity, text]) => html(`p.message.${severity}`, {}, html("b", {}, severity), `, ${text}`);

/** Calls `draw(scene)` now and whenever Python sends a new one. An error takes the drawing's place. */
function follow(model, el, draw) {
  const error = html("pre.irlab-error", { role: "alert" });
  const body = html("div");
  el.classList.add("irlab");
  el.append(error, body);
  let scenes = 0;
  const update = () => {
    const scene = model.get("scene");
    error.textContent = scene.error ?? "";
    error.hidden = !scene.error;
    body.hidden = Boolean(scene.error);
    if (!scene.error) draw(scene, body);
    el.dataset.painted = ++scenes;
  };
  model.on("change:scene", update);
  update();
  setTimeout(() => labelControls(el), 500);
}

/** ipywidgets gives its slider handles and text areas no name that a screen reader could say. */
function labelControls(el) {
  for (const control of el.closest(".irlab-explorer")?.querySelectorAll(".noUi-handle, textarea") ?? []) {
    const label = control.closest(".jupyter-widgets").querySelector("label")?.textContent.trim();
    control.setAttribute("aria-label", label || "MLIR to edit");
    control.spellcheck = false;
  }
}
