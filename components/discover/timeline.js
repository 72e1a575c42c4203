// The order is a draft in the browser until it is confirmed, since each new order starts a search.
class Timeline {
  constructor(element, acknowledged) {
    this.element = element;
    this.queue = new Queue(element, acknowledged);
    this.find(".confirm").onclick = () => this.queue.push({ order: this.order, seen: this.data.saved });
    this.find(".skip").onclick = () => {
      this.begin();
      this.queue.push({});
    };
    element.addEventListener("keydown", (event) => event.key === "Escape" && this.hold(null));
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  update({ acknowledged, ...data }) {
    if (JSON.stringify(data) === JSON.stringify(this.data)) return;
    this.data = data;
    this.begin();
  }

  begin() {
    ({ background: this.background, tiers: this.tiers } = structuredClone(this.data.draft));
    // An order takes two steps at least.
    while (this.tiers.length < 2) this.tiers.push([]);
    this.held = null;
    this.draw();
  }

  get order() {
    return { background: this.background, tiers: this.tiers.filter((tier) => tier.length) };
  }

  is(other) {
    return JSON.stringify(this.order) === JSON.stringify(other);
  }

  // `into` gives the list that takes the column, or nothing for a column that may come at any time.
  put(into) {
    const name = this.held;
    if (name === null) return;
    for (const list of [this.background, ...this.tiers]) if (list.includes(name)) list.splice(list.indexOf(name), 1);
    into()?.push(name);
    for (let at = this.tiers.length - 1; at >= 0 && this.tiers.length > 2; at--) {
      if (!this.tiers[at].length) this.tiers.splice(at, 1);
    }
    this.held = null;
    this.draw();
    this.chips.get(name).focus();
  }

  newTier(at) {
    this.tiers.splice(at, 0, []);
    return this.tiers[at];
  }

  target(element, into) {
    return Object.assign(element, {
      onclick: () => this.put(into),
      ondragover: (event) => {
        event.preventDefault();
        element.classList.add("over");
      },
      ondragleave: () => element.classList.remove("over"),
      ondrop: (event) => {
        event.preventDefault();
        this.put(into);
      },
    });
  }

  chip(name) {
    const onclick = (event) => {
      if (this.held !== null && this.chips.get(this.held).parentElement !== chip.parentElement) return;
      event.stopPropagation();
      this.hold(this.held === name ? null : name);
    };
    const ondragstart = (event) => {
      event.dataTransfer.setData("text/plain", name);
      this.hold(name);
    };
    const properties = { className: "chip", title: name, draggable: !this.data.readOnly, disabled: this.data.readOnly };
    const chip = make("button", { ...properties, onclick, ondragstart, ondragend: () => this.hold(null) }, name);
    this.chips.set(name, chip);
    return chip;
  }

  lane(title, names, into, kind = "") {
    const heading = make("button", { className: "title place" }, title);
    const className = `lane ${kind} ${names.length ? "" : "empty"}`;
    const lane = make("div", { className, role: "group", ariaLabel: title }, heading, ...names.map((name) => this.chip(name)));
    lane.style.setProperty("--size", Math.sqrt(names.join("___").length + 12));
    return this.target(lane, into);
  }

  between(at) {
    const ariaLabel = `A new step ${at < this.tiers.length ? `before step ${at + 1}` : "at the end"}`;
    return this.target(make("button", { className: "between place", ariaLabel }), () => this.newTier(at));
  }

  draw() {
    this.chips = new Map();
    const lanes = [this.lane("Fixed from the start", this.background, () => this.background, "fixed")];
    this.tiers.forEach((tier, at) => lanes.push(this.between(at), this.lane(`Step ${at + 1}`, tier, () => tier)));
    this.find(".steps").replaceChildren(...lanes, this.between(this.tiers.length));
    const rest = this.data.columns.filter((name) => !this.chips.has(name));
    this.find(".tray").replaceChildren(this.lane("At any time", rest, () => null));
    this.find(".confirm").disabled = this.data.readOnly || this.is(this.data.saved);
    this.find(".skip").textContent = this.data.saved.background.length + this.data.saved.tiers.length ? "Close" : "Skip";
    this.hold(null);
  }

  hold(name) {
    this.held = name;
    this.element.classList.toggle("holding", name !== null);
    for (const [own, chip] of this.chips) chip.ariaPressed = own === name;
    for (const place of this.element.querySelectorAll(".place")) place.tabIndex = name === null ? -1 : 0;
    const isProposal = this.is(this.data.draft) && !this.is(this.data.saved);
    const opening = isProposal ? "Proposed from your study, names and dates. Drag what is wrong." : "Drag the columns into place.";
    this.find(".hint").textContent =
      name === null ? `${opening} Nothing causes what came before it.` : `Put “${name}” in a step, or between two.`;
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const element = parentElement.querySelector(".timeline");
  element.timeline ??= new Timeline(element, data.acknowledged);
  element.timeline.queue.settle(data.acknowledged, setStateValue);
  element.timeline.update(data);
}
