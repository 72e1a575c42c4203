const LINE_HEIGHT = 17;
const MARGIN = 22;

// The drawing: vis-network moves and picks, and the boxes are painted here, to look as they do in the report.
class Canvas {
  constructor(element) {
    this.element = element;
    this.boxes = new Map();
    this.curves = [];
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    this.net = new vis.Network(element, { nodes: this.nodes, edges: this.edges }, {
      physics: false,
      layout: { improvedLayout: false },
      nodes: { shape: "custom", ctxRenderer: (node) => this.renderer(node) },
      edges: { selectionWidth: 2, hoverWidth: 1 },
      interaction: { zoomView: false, hover: true, hoverConnectedEdges: false, selectConnectedEdges: false },
    });
    // The keys are read by the element itself, so vis's frame inside it is no stop of its own.
    element.firstChild.removeAttribute("tabindex");
    this.net.on("afterDrawing", (context) => this.drawCrossings(context));
    this.net.on("resize", () => requestAnimationFrame(() => this.fit()));
    element.addEventListener("wheel", (event) => {
      // A plain wheel goes on scrolling the page.
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.1 : 1 / 1.1, { x: event.offsetX, y: event.offsetY });
    }, { passive: false });
  }

  show(boxes, curves) {
    const style = getComputedStyle(this.element);
    this.theme = { ink: style.color, ground: style.getPropertyValue("--st-background-color"), font: style.fontFamily };
    const before = this.boxes;
    const moved = boxes.some(({ id, x, y }) => {
      const now = before.has(id) && this.net.getPosition(id);
      return !now || Math.hypot(now.x - x, now.y - y) > 2;
    });
    this.boxes = new Map(boxes.map((box) => [box.id, box]));
    this.curves = curves;
    this.sync(this.nodes, boxes.map(({ id, x, y }) => ({ id, x, y })));
    this.sync(this.edges, curves.map(({ id, from, to, look }) => ({ id, from, to, ...look })));
    // vis learns a box's size by drawing it, and only the next drawing ends the arrows at its border.
    this.net.redraw();
    if (moved) this.fit();
    this.net.redraw();
  }

  sync(set, items) {
    const kept = new Set(items.map((item) => item.id));
    set.remove(set.getIds().filter((id) => !kept.has(id)));
    set.update(items.filter((item) => JSON.stringify(item) !== JSON.stringify(set.get(item.id))));
  }

  fit() {
    const points = [...this.boxes.values()].flatMap(({ x, y, width, height }) => [
      [x - width / 2, y - height / 2],
      [x + width / 2, y + height / 2],
    ]);
    for (const { visible: [start, control, end] } of this.curves) {
      points.push([0, 1].map((axis) => (start[axis] + 2 * control[axis] + end[axis]) / 4));
    }
    if (!points.length || !this.element.clientWidth) return;
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
      const values = points.map((point) => point[axis]);
      return [Math.min(...values), Math.max(...values)];
    });
    const { clientWidth, clientHeight } = this.element;
    const scale = Math.min((clientWidth - 2 * MARGIN) / (right - left), (clientHeight - 2 * MARGIN) / (bottom - top), 1.1);
    this.net.moveTo({ position: { x: (left + right) / 2, y: (top + bottom) / 2 }, scale });
  }

  reveal(name) {
    const position = this.net.getPosition(name);
    const { x, y } = this.net.canvasToDOM(position);
    if (x < 0 || y < 0 || x > this.element.clientWidth || y > this.element.clientHeight) this.net.moveTo({ position });
  }

  zoom(factor, pointer) {
    const centre = this.net.getViewPosition();
    const fixed = pointer ? this.net.DOMtoCanvas(pointer) : centre;
    const scale = Math.min(Math.max(this.net.getScale() * factor, 0.03), 3);
    const shrink = this.net.getScale() / scale;
    this.net.moveTo({ scale, position: { x: fixed.x + (centre.x - fixed.x) * shrink, y: fixed.y + (centre.y - fixed.y) * shrink } });
  }

  renderer({ ctx, id, x, y, state }) {
    const box = this.boxes.get(id);
    if (!box) return { drawNode() {}, nodeDimensions: { width: 1, height: 1 } };
    const { width, height } = box;
    return { drawNode: () => this.drawBox(ctx, { ...box, x, y }, state), nodeDimensions: { width, height } };
  }

  drawBox(context, box, { selected, hover }) {
    const { x, y, width, height, colour, lines, caption } = box;
    const outline = (grow) => {
      context.beginPath();
      context.roundRect(x - width / 2 - grow, y - height / 2 - grow, width + 2 * grow, height + 2 * grow, 9 + grow);
    };
    const fill = (style, alpha) => {
      Object.assign(context, { fillStyle: style, globalAlpha: alpha });
      context.fill();
    };
    context.save();
    if (selected || hover) {
      outline(5);
      fill(colour, selected ? 0.4 : 0.18);
    }
    outline(0);
    fill(this.theme.ground, 1);
    fill(colour, 0.15);
    Object.assign(context, { globalAlpha: 1, strokeStyle: colour, lineWidth: box.role === "plain" ? 1.2 : 2 });
    context.setLineDash(box.role === "hidden" ? [6, 4] : []);
    context.stroke();
    Object.assign(context, { fillStyle: this.theme.ink, textAlign: "center", textBaseline: "alphabetic" });
    context.font = `600 16px ${this.theme.font}`;
    const first = y + 5 - (LINE_HEIGHT * (lines.length - 1)) / 2 - (caption ? 6 : 0);
    lines.forEach((line, row) => context.fillText(line, x, first + LINE_HEIGHT * row, width - 10));
    Object.assign(context, { globalAlpha: 0.75, font: `11.5px ${this.theme.font}` });
    context.fillText(caption, x, first + LINE_HEIGHT * lines.length - 4, width - 8);
    context.restore();
  }

  // Where no bend clears a box, the arrow is drawn over it, so that it cannot seem to end there.
  drawCrossings(context) {
    if (this.stale) return;
    for (const { crosses, visible: [start, control, end], look } of this.curves.filter((curve) => curve.crosses.length)) {
      context.save();
      context.beginPath();
      for (const { x, y, width, height } of crosses.map((id) => this.boxes.get(id))) {
        context.rect(x - width / 2, y - height / 2, width, height);
      }
      context.clip();
      context.beginPath();
      context.moveTo(...start);
      context.quadraticCurveTo(...control, ...end);
      Object.assign(context, { strokeStyle: look.color.color, lineWidth: look.width, globalAlpha: 0.5 });
      context.stroke();
      context.restore();
    }
  }
}
