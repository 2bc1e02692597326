// The profile explorer: the listing, with a button for each shared access. Python draws the chosen one at the banks.

/** The colour and the text of an access's button. */
function costLook({ wavefronts, ideal, is_lower_bound: isLowerBound }) {
  if (wavefronts === null) return ["", "? unknown"];
  const cost = `${wavefronts} / ${ideal}`;
  if (isLowerBound) return [wavefronts > ideal ? "orange" : "yellow", `≥ ${cost}`];
  return wavefronts > ideal ? ["orange", `✗ ${cost}`] : ["blue", `✓ ${cost}`];
}

function totalColour({ is_ideal: isIdeal, accesses }) {
  if (!isIdeal) return "orange";
  return accesses.some((access) => access.is_lower_bound) ? "yellow" : "blue";
}

function copyButton(text) {
  const button = keepingFocus("copy", html("button.copy", { type: "button" }, "Copy the kernel"));
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "✓ Copied";
    } catch {
      button.textContent = "The browser forbids it: select the text";
    }
  };
  return button;
}

function render({ model, el }) {
  el.classList.add("irlab-profile");
  let shownText = null;

  function costButton(access, number, isChosen) {
    const [colour, text] = costLook(access);
    const onclick = () => {
      model.set("chosen", number);
      model.save_changes();
    };
    const cost = access.wavefronts === null ? "" : `${counted(access.wavefronts, "wavefront")}, `;
    const ariaLabel = `Line ${access.line}, ${access.op}: ${cost}${access.verdict}`;
    const button = html(`button.chip.${colour}`, { type: "button", ariaLabel, ariaPressed: isChosen, onclick }, text);
    return keepingFocus(`access ${number}`, button);
  }

  function listingOf(scene) {
    const buttonsByLine = new Map();
    scene.accesses.forEach((access, number) => {
      const others = buttonsByLine.get(access.line) ?? [];
      buttonsByLine.set(access.line, [...others, costButton(access, number, number === scene.chosen)]);
    });
    const listing = scrolling("div.listing", "The kernel, with each access's cost");
    const gap = (from, to) => from <= to && listing.append(html("div.gap.muted", {}, `Lines ${from} to ${to} have no access, and are left out.`));
    let previous = 0;
    for (const [number, text] of scene.lines) {
      gap(previous + 1, number - 1);
      previous = number;
      const buttons = buttonsByLine.get(number) ?? [];
      const line = html("div.line", {}, html("span.costs", {}, ...buttons), html("span.muted", {}, number), html("code", {}, text));
      line.classList.toggle("access", buttons.length > 0);
      line.classList.toggle("chosen", number === scene.accesses[scene.chosen]?.line);
      line.onclick = ({ target }) => buttons.includes(target) || buttons[0]?.click();
      listing.append(line);
    }
    gap(previous + 1, scene.text.split("\n").length);
    return listing;
  }

  follow(model, el, (scene, body) => {
    const listing = listingOf(scene);
    const scrolled = body.querySelector(".listing")?.scrollTop;
    const title = html("h4", {}, "What does each line cost?");
    body.replaceChildren(
      html("p.verdict", {}, html(`span.chip.${totalColour(scene)}`, {}, scene.total)),
      html("div.messages", {}, ...scene.messages.map(message)),
      html("div.heading", {}, title, copyButton(scene.text)),
      listing,
      html("p.muted", {}, "Each cost is wavefronts / ideal, for the whole block. Choose one to watch it."),
    );
    listing.scrollTop = scrolled ?? 0;
    const chosen = listing.querySelector(".chosen");
    const isHidden = chosen && Math.abs(chosen.offsetTop - listing.scrollTop - listing.clientHeight / 2) > listing.clientHeight / 2;
    if (scene.text !== shownText || isHidden) centreWhenLaidOut(listing, chosen);
    shownText = scene.text;
  });
}

/** A listing that is not on the page yet cannot scroll. */
function centreWhenLaidOut(listing, line) {
  const observer = new ResizeObserver(() => {
    if (!listing.clientHeight) return;
    observer.disconnect();
    listing.scrollTop = (line?.offsetTop ?? 0) - listing.clientHeight / 2;
  });
  observer.observe(listing);
}

export default { render };
