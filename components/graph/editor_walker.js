const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NUDGE = 20;

// The keyboard's way round the drawing: left and right over the variables, up and down over the arrows of one.
class Walker {
  constructor(editor) {
    Object.assign(this, { editor, net: editor.net, canvas: editor.canvas, at: null });
  }

  // Whether the key was one of these.
  key({ key, shiftKey }) {
    const { box, curve } = this.editor.selected;
    this.at = box?.id ?? (curve && ![curve.from, curve.to].includes(this.at) ? curve.from : this.at);
    if (key === "Enter" || key === " ") {
      if (box) this.editor.click(box.id);
      return true;
    }
    if (!(key in STEPS)) return false;
    const [right, down] = STEPS[key];
    if (shiftKey && box) this.move(box.id, right, down);
    else if (right || !this.canvas.boxes.has(this.at)) this.toVariable(right || down);
    else this.toArrow(curve, down);
    return true;
  }

  toVariable(step) {
    const names = [...this.canvas.boxes.values()].sort((one, other) => one.x - other.x || one.y - other.y).map(({ id }) => id);
    if (!names.length) return;
    this.net.selectNodes([(this.at = next(names, this.at, step))], false);
    this.editor.pointer = this.net.getPosition(this.at);
    this.canvas.reveal(this.at);
    this.editor.describe();
  }

  toArrow(curve, step) {
    const own = this.canvas.curves.filter(({ from, to }) => from === this.at || to === this.at);
    if (!own.length) return;
    this.editor.cause = null;
    this.net.selectEdges([next(own, curve, step).id]);
    this.editor.describe();
  }

  move(name, right, down) {
    const { x, y } = this.net.getPosition(name);
    const place = { x: x + NUDGE * right, y: y + NUDGE * down };
    this.net.moveNode(name, place.x, place.y);
    this.editor.push({ do: "move", name, ...place });
  }
}

// Round and round. From nowhere, a step forward gives the first and a step back the last.
const next = (items, item, step) => items.at((Math.max(items.indexOf(item), step > 0 ? -1 : 0) + step) % items.length);
