// The profile explorer: the listing, with each line's cost beside it. A shared access's cost is a
// button, and Python draws the chosen one at the banks. views/profile_scene.py makes the data.

const LEGEND =
  "A button gives wavefronts / ideal in shared memory: choose one to watch it. " +
  "Global memory costs sectors, and a branch diverges when it splits a warp.";

function copyButton(text) {
  const button = html("button.copy", { type: "button" }, "Copy the kernel");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "✓ Copied";
    } catch {
      button.textContent = "The browser forbids it: select the text";
    }
  };
  return keepingFocus("copy", button);
}

function costLabel({ mark, text, colour, words }) {
  return html(`span.other.${colour}`, { role: "img", ariaLabel: words }, `${mark} ${text}`);
}

function gapView(from, to) {
  return html("div.gap.muted", {}, `Lines ${from} to ${to} have no cost, and are left out.`);
}

function lineView(number, text, costs) {
  const line = html(
    "div.line",
    {},
    html("span.costs", {}, ...costs),
    html("span.muted", {}, number),
    html("code", {}, text),
  );
  const button = costs.find((cost) => cost.matches("button"));
  if (!button) return line;
  line.classList.add("access");
  line.classList.toggle(
    "chosen",
    costs.some((cost) => cost.ariaPressed === "true"),
  );
  line.onclick = ({ target }) => {
    if (!target.matches("button")) button.click();
  };
  return line;
}

function isInView(line, listing) {
  const fromTop = line.offsetTop - listing.scrollTop;
  return fromTop >= 0 && fromTop <= listing.clientHeight;
}

/** A listing that is not on the page yet cannot scroll. */
function centreWhenLaidOut(line, listing) {
  const observer = new ResizeObserver(() => {
    if (!listing.clientHeight) return;
    observer.disconnect();
    listing.scrollTop = line.offsetTop - listing.clientHeight / 2;
  });
  observer.observe(listing);
}

function render({ model, el }) {
  el.classList.add("irlab-profile");
  let shownText = null;

  function costButton({ mark, text, colour, words }, number, ariaPressed) {
    const onclick = () => {
      model.set("chosen", number);
      model.save_changes();
    };
    const properties = { type: "button", ariaLabel: words, ariaPressed, onclick };
    const button = html(`button.chip.${colour}`, properties, `${mark} ${text}`);
    return keepingFocus(`access ${number}`, button);
  }

  function costsByLine(scene) {
    const byLine = new Map();
    const add = (line, element) => byLine.set(line, [...(byLine.get(line) ?? []), element]);
    scene.accesses.forEach((cost, number) => {
      add(cost.line, costButton(cost, number, number === scene.chosen));
    });
    for (const cost of scene.other_costs) add(cost.line, costLabel(cost));
    return byLine;
  }

  function listingOf(scene) {
    const costs = costsByLine(scene);
    const listing = scrolling("div.listing", "The kernel, with each line's cost");
    let next = 1;
    for (const [number, text] of scene.lines) {
      if (number > next) listing.append(gapView(next, number - 1));
      listing.append(lineView(number, text, costs.get(number) ?? []));
      next = number + 1;
    }
    const lineCount = scene.text.split("\n").length;
    if (next <= lineCount) listing.append(gapView(next, lineCount));
    return listing;
  }

  follow(model, el, (scene, body) => {
    const listing = listingOf(scene);
    const scrolled = body.querySelector(".listing")?.scrollTop ?? 0;
    const title = html("h4", {}, "What does each line cost?");
    body.replaceChildren(
      html("p.verdict", {}, html(`span.chip.${scene.total_colour}`, {}, scene.total)),
      html("p.sectors", {}, scene.sectors_total),
      html("div.messages", {}, ...scene.messages.map(message)),
      html("div.heading", {}, title, copyButton(scene.text)),
      listing,
      html("p.muted", {}, LEGEND),
    );
    listing.scrollTop = scrolled;
    const chosen = listing.querySelector(".chosen");
    const isNewText = scene.text !== shownText;
    if (chosen && (isNewText || !isInView(chosen, listing))) centreWhenLaidOut(chosen, listing);
    shownText = scene.text;
  });
}

export default { render };
