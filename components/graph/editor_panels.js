const SIGNS = { "->": "→", "<->": "↔", "--": "—", "@->": "o→", "@--": "o—", "@-@": "o—o" };

const explained = ({ id, explanation: [role, reason] }) => [`${id} · ${role}.`, reason];

// Under the canvas: what is selected, what it means, and what can be done to it.
class Strip {
  constructor(element, push) {
    this.element = element;
    this.push = push;
  }

  show(title, text, row) {
    // Buttons are not rebuilt needlessly, which would swallow a click that is under way.
    const content = JSON.stringify([title, text, row.innerHTML, row.querySelector("input")?.value]);
    if (content === this.content) return;
    const input = this.element.querySelector("input:focus");
    // A note that is being typed survives the page's reruns.
    if (input && title === this.title) return;
    Object.assign(this, { title, content });
    input?.blur();
    this.element.replaceChildren(make("p", {}, make("b", {}, title), ` ${text}`), row);
  }

  help(legend, hidden, byKeyboard, hovered) {
    const keys = legend.map(([text, color, dashed]) => {
      const line = make("i");
      Object.assign(line.style, { color, borderTopStyle: dashed ? "dashed" : "solid" });
      return make("span", {}, line, text);
    });
    const words = hidden
      ? [byKeyboard ? "Press Enter on two variables" : "Click two variables", "that share a cause that you did not measure."]
      : byKeyboard
        ? ["Press Enter on a cause, then on its effect.", "← → go over the variables, and ↑ ↓ over the arrows of one. Shift moves it."]
        : ["Click a cause, then its effect,", "to draw an arrow. Click anything to see what it does; Delete removes it."];
    this.show(...(hovered && !hidden ? explained(hovered) : words), make("div", { className: "legend" }, ...keys));
  }

  pending(cause, effect, hidden) {
    const words = cause === effect
      ? [`From ${cause}.`, "Go to the other end with ← →, and press Enter."]
      : [`${cause} ${SIGNS[hidden ? "<->" : "->"]} ${effect}?`, "Enter draws it."];
    this.show(words[0], `${words[1]} Escape gives up.`, this.actions([]));
  }

  box(box) {
    const { id, flags, note, removable, grouped, folded } = box;
    const change = (details) => this.push({ do: "change_variable", name: id, details });
    const actions = [
      ...flags.map(([flag, text, title, on]) => this.button(text, () => change({ [flag]: !on }), { title, ariaPressed: on })),
      folded && this.button("Show members", () => this.push({ do: "unfold", name: id })),
      grouped && !folded && this.button("Leave group", () => change({ group: "", apart: false }), { title: grouped }),
      this.note(note, change),
      removable && this.button("Delete", () => this.push({ do: "remove_variable", name: id })),
    ];
    this.show(...explained(box), this.actions(actions));
  }

  curve({ from: tail, to: head, mark, explanation, doubtful, note }) {
    const change = (details) => this.push({ do: "change_arrow", tail, head, mark, details });
    const title = "Checks will also try the graph without it";
    this.show(`${tail} ${SIGNS[mark]} ${head}.`, explanation, this.actions([
      mark === "->" && this.button("Reverse", () => this.push({ do: "reverse_arrow", tail, head })),
      this.button("Doubtful", () => change({ doubtful: !doubtful }), { title, ariaPressed: doubtful }),
      this.note(note, change),
      this.button("Delete", () => this.push({ do: "remove_arrow", tail, head, mark })),
    ]));
  }

  actions(items) {
    return make("div", { className: "actions" }, ...items.filter(Boolean));
  }

  button(text, onclick, properties = {}) {
    return make("button", { className: "outlined", onclick, ...properties }, text);
  }

  note(value, change) {
    return make("input", {
      type: "text", value, placeholder: "Note", ariaLabel: "Note", maxLength: 1000,
      onchange: (event) => change({ note: event.target.value }),
      onkeydown: (event) => event.key === "Enter" && event.target.blur(),
    });
  }
}

// Adds columns, or a variable of any name.
class Menu {
  constructor(element, push) {
    Object.assign(this, { element, push, input: element.querySelector("input"), columns: [] });
    this.input.oninput = () => this.list();
    element.onsubmit = (event) => {
      event.preventDefault();
      element.querySelector("button")?.click();
    };
  }

  open(latent) {
    if (!this.element.hidden && latent === this.latent) return this.close();
    this.latent = latent;
    const prompt = latent ? "Name the unmeasured variable" : this.columns ? "Find a column" : "Name the variable";
    Object.assign(this.input, { value: "", placeholder: prompt, ariaLabel: prompt });
    this.element.hidden = false;
    this.list();
    this.input.focus();
  }

  close() {
    this.element.hidden = true;
  }

  offer(columns) {
    if (JSON.stringify(columns) === JSON.stringify(this.columns)) return;
    this.columns = columns;
    this.list();
  }

  list() {
    const typed = this.input.value.trim();
    const choice = (text, names, className = "") => make("button", { type: "button", className, onclick: () => this.add(names) }, text);
    let choices = typed ? [choice(`Add “${typed}”`, [typed], "strong")] : [];
    if (!this.latent && this.columns) {
      const found = this.columns.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
      found.sort((one, other) => (other === typed) - (one === typed));
      choices = found.slice(0, 200).map((name) => choice(name, [name]));
      if (found.length > 1) choices.push(choice(`Add all ${found.length}`, found, "strong"));
      if (!found.length) choices = [make("p", {}, typed ? "No such column is left to add." : "Every column is in the graph.")];
    }
    this.element.querySelector(".choices").replaceChildren(...choices);
  }

  add(names) {
    this.push({ do: "add_variables", names, latent: this.latent });
    this.input.value = "";
    if (this.latent || names.length > 1) return this.close();
    this.columns &&= this.columns.filter((name) => !names.includes(name));
    this.list();
    this.input.focus();
  }
}
