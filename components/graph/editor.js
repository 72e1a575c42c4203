class Editor {
  constructor(root, element, acknowledged) {
    this.element = element;
    this.queue = new Queue(element, acknowledged);
    this.canvas = new Canvas(element);
    this.net = this.canvas.net;
    this.strip = new Strip(root.querySelector(".strip"), (edit) => this.push(edit));
    this.menu = new Menu(root.querySelector(".menu"), (edit) => this.push(edit));
    this.verdict = root.querySelector(".verdict");
    this.tools = Object.fromEntries([...root.querySelectorAll("[data-do]")].map((button) => [button.dataset.do, button]));
    // The variable that was clicked first, while its arrow waits for a second click.
    this.cause = null;
    this.walker = new Walker(this);
    this.listen(root);
  }

  listen(root) {
    const actions = {
      column: () => this.menu.open(false),
      unmeasured: () => this.menu.open(true),
      hidden: () => this.reset(!this.hidden),
      in: () => this.canvas.zoom(1.3),
      out: () => this.canvas.zoom(1 / 1.3),
      fit: () => this.canvas.fit(),
      screen: () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen()),
    };
    for (const [name, button] of Object.entries(this.tools)) button.onclick = actions[name] ?? (() => this.push({ do: name }));
    this.net.on("click", ({ nodes: [id = null] }) => this.click(id));
    this.net.on("hoverNode", ({ node }) => this.describe(node));
    this.net.on("blurNode", () => this.describe());
    this.net.on("dragStart", ({ nodes }) => {
      this.dragging = this.canvas.stale = nodes.length > 0;
      if (this.dragging) this.cause = null;
    });
    this.net.on("dragEnd", ({ nodes: [name] }) => {
      if (!this.dragging) return;
      this.dragging = false;
      this.push({ do: "move", name, ...this.net.getPosition(name) });
      this.reset();
    });
    this.net.on("beforeDrawing", (context) => this.drawLead(context));
    this.element.onpointermove = this.element.onpointerleave = (event) => {
      this.pointer = event.type === "pointermove" && this.net.DOMtoCanvas({ x: event.offsetX, y: event.offsetY });
      if (this.cause !== null) this.net.redraw();
    };
    this.element.onfocus = this.element.onblur = () => this.describe();
    root.onkeydown = (event) => this.key(event);
  }

  update(data) {
    this.data = data;
    this.verdict.textContent = data.verdict;
    this.tools.column.textContent = data.columns ? "+ Column" : "+ Variable";
    this.tools.undo.disabled = !data.can_undo;
    this.tools.redo.disabled = !data.can_redo;
    // Python has the last word, but only once it has heard everything.
    if (!this.queue.idle || this.dragging) return;
    this.canvas.stale = false;
    this.canvas.show(data.boxes, data.curves);
    if (!this.canvas.boxes.has(this.cause)) this.cause = null;
    this.menu.offer(data.columns);
    this.describe();
  }

  push(edit) {
    this.queue.push(edit);
    // The button that was pressed may be about to vanish, and the keys must go on working.
    if (edit.do !== "add_variables") this.element.focus({ preventScroll: true });
  }

  click(id) {
    this.element.focus({ preventScroll: true });
    this.menu.close();
    if (id !== null && id === this.cause) return this.reset(this.hidden);
    if (id === null || this.cause === null) {
      this.cause = id;
      return this.describe();
    }
    const [tail, head, mark] = [this.cause, id, this.hidden ? "<->" : "->"];
    const look = { arrows: { to: { enabled: true, scaleFactor: 0.6 } }, color: "#8a94a6", dashes: this.hidden, smooth: false };
    this.canvas.edges.add({ from: tail, to: head, ...look });
    this.push({ do: "add_arrow", tail, head, mark });
    this.reset();
  }

  key(event) {
    const letter = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
    if (event.key === "Escape") {
      this.menu.close();
      this.reset();
    } else if (event.target.tagName === "INPUT") {
      // Typing must not reach Streamlit's own shortcuts.
      return event.stopPropagation();
    } else if (event.key === "Delete" || event.key === "Backspace") {
      this.remove();
    } else if (letter === "z" || letter === "y") {
      this.push({ do: letter === "y" || event.shiftKey ? "redo" : "undo" });
    } else if (event.target !== this.element || event.altKey || letter || !this.walker.key(event)) {
      return;
    }
    event.preventDefault();
  }

  get selected() {
    const { nodes: [node], edges: [edge] } = this.net.getSelection();
    return { box: this.canvas.boxes.get(node), curve: this.canvas.curves.find(({ id }) => id === edge) };
  }

  remove() {
    const { box, curve } = this.selected;
    if (box) this.push({ do: "remove_variable", name: box.id });
    if (curve) this.push({ do: "remove_arrow", tail: curve.from, head: curve.to, mark: curve.mark });
    this.reset();
  }

  reset(hidden = false) {
    this.tools.hidden.ariaPressed = this.hidden = hidden;
    this.cause = null;
    this.net.unselectAll();
    this.describe();
  }

  describe(hovered) {
    const { box, curve } = this.selected;
    const byKeyboard = this.element.matches(":focus-visible");
    if (box && byKeyboard && this.cause !== null) this.strip.pending(this.cause, box.id, this.hidden);
    else if (box && (byKeyboard || !this.hidden)) this.strip.box(box);
    else if (curve) this.strip.curve(curve);
    else this.strip.help(this.data.legend, this.hidden, byKeyboard, this.canvas.boxes.get(hovered));
  }

  // A line from the first click to the pointer shows that a second click will draw an arrow.
  drawLead(context) {
    if (this.cause === null || !this.pointer || !this.canvas.nodes.get(this.cause)) return;
    const { x, y } = this.net.getPosition(this.cause);
    context.save();
    Object.assign(context, { strokeStyle: "#8a94a6", lineWidth: 1.5 });
    context.setLineDash([2, 4]);
    context.beginPath();
    context.moveTo(x, y);
    context.lineTo(this.pointer.x, this.pointer.y);
    context.stroke();
    context.restore();
  }
}

export default async function ({ parentElement, data, setStateValue }) {
  await (window.visLoaded ??= import(new URL("vis-network.js", location.href).href));
  const element = parentElement.querySelector(".dag");
  element.dag ??= new Editor(parentElement.querySelector(".editor"), element, data.acknowledged);
  element.dag.queue.settle(data.acknowledged, setStateValue);
  element.dag.update(data);
}
