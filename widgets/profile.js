// The profile explorer: the listing, with a button for each shared access. Python draws the chosen one at the banks.

function render({ model, el }) {
  el.classList.add("irlab-profile");
  let focused = null;

  function costButton(access, number, isChosen) {
    const { wavefronts, ideal, verdict, line, op } = access;
    const [colour, text] =
      wavefronts === null ? ["", "? unknown"] : wavefronts > ideal ? ["orange", `✗ ${wavefronts} / ${ideal}`] : ["blue", `✓ ${wavefronts} / ${ideal}`];
    const onclick = () => {
      focused = number;
      model.set("chosen", number);
      model.save_changes();
    };
    const ariaLabel = `Line ${line}, ${op}: ${wavefronts === null ? "" : `${wavefronts} wavefronts, `}${verdict}`;
    return html(`button.chip.${colour}`, { type: "button", title: verdict, ariaLabel, ariaPressed: isChosen, onclick }, text);
  }

  follow(model, el, (scene, body) => {
    const buttons = scene.accesses.map((access, number) => costButton(access, number, number === scene.chosen));
    const lines = scene.lines.map((text, index) => {
      const own = buttons.filter((_, number) => scene.accesses[number].line === index + 1);
      const kind = own.includes(buttons[scene.chosen]) ? "chosen" : own.length ? "access" : "";
      const onclick = ({ target }) => own.includes(target) || own[0]?.click();
      return html(`div.line.${kind}`, { onclick }, html("span.costs", {}, ...own), html("span.muted", {}, index + 1), html("code", {}, text));
    });
    const listing = html("div.listing", { tabIndex: 0, role: "group", ariaLabel: "The kernel, with each access's cost" }, ...lines);
    const scrolled = body.querySelector(".listing")?.scrollTop;
    const unknown = scene.accesses.filter((access) => access.unknown).map(({ line, unknown }) => ["unknown", `line ${line}: ${unknown}`]);
    body.replaceChildren(
      html("p.verdict", {}, html(`span.chip.${scene.is_ideal ? "blue" : "orange"}`, {}, scene.total)),
      ...[...scene.messages, ...unknown].map(message),
      html("h4", {}, "What does each line cost? Wavefronts / ideal, for the whole block. Click one to watch it."),
      listing,
    );
    const showChosen = () => (listing.scrollTop = (listing.querySelector(".chosen")?.offsetTop ?? 0) - listing.clientHeight / 2);
    if (focused === null) requestAnimationFrame(showChosen);
    listing.scrollTop = scrolled ?? 0;
    buttons[focused]?.focus({ preventScroll: true });
    focused = null;
  });
}

export default { render };
