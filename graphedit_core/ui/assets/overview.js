// The whole network on a 2D canvas, with zoom, pan, tooltips and a legend that hides classes.
const MARGIN = 14; // pixels around the network at a zoom of 1
const MAX_ZOOM = 500;
const MAX_CIRCLE_COUNT = 20000; // with more nodes in view each is a square, which is several times faster to paint
const PICK_DISTANCE = 14; // pixels
const DRAG_THRESHOLD = 4; // pixels

class Overview {
  constructor(root) {
    this.root = root;
    this.hiddenClasses = new Set();
    this.canvas = createElement("canvas", { role: "img" });
    this.tooltip = createElement("div", { className: "tooltip", hidden: true });
    this.controls = createElement("div", { className: "controls" },
      createButton("+", "Zoom in", () => this.zoomAt(this.width / 2, this.height / 2, 2)),
      createButton("−", "Zoom out", () => this.zoomAt(this.width / 2, this.height / 2, 0.5)),
      createButton("Show all", "Show all of the network", () => this.resetView()));
    this.viewport = createElement("div", { className: "viewport" }, this.canvas, this.tooltip, this.controls);
    this.legend = createElement("footer", { className: "legend" });
    root.replaceChildren(this.viewport, this.legend);
    this.resizeObserver = new ResizeObserver(() => this.requestPaint());
    this.resizeObserver.observe(this.viewport);
  }

  addPointerListeners() {
    const { canvas } = this;
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoomAt(event.offsetX, event.offsetY, Math.exp(-clamp(event.deltaY, -100, 100) / 400));
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.hasDragged = false;
      this.dragStart = { x: event.clientX, y: event.clientY, view: { ...this.view } };
    };
    canvas.onpointerup = canvas.onpointercancel = () => { this.dragStart = null; };
    canvas.onpointermove = (event) => (this.dragStart ? this.dragTo(event) : this.showTooltip(event));
    canvas.onpointerleave = () => { this.tooltip.hidden = true; };
    canvas.onclick = (event) => {
      const node = this.findNode(event);
      if (node !== null && !this.hasDragged) this.onNodeClick(node);
    };
  }

  show(scene, { label, isInteractive }) {
    const hasSameLayout = ["x", "y"].every((axis) => String(scene[axis]) === String(this.scene?.[axis]));
    if (scene.legendTitle !== this.scene?.legendTitle) this.hiddenClasses.clear();
    this.scene = scene;
    this.canvas.ariaLabel = label;
    this.controls.hidden = !isInteractive;
    if (isInteractive) this.addPointerListeners();
    this.showLegend();
    if (!hasSameLayout) this.resetView();
    this.paint();
  }

  showLegend() {
    const { legendTitle, classColors } = this.scene;
    const entries = classColors.map(([name, color]) => {
      const entry = createButton(shortenLabel(name, 120), `Show or hide ${name}`, () => {
        if (!this.hiddenClasses.delete(name)) this.hiddenClasses.add(name);
        entry.ariaPressed = String(!this.hiddenClasses.has(name));
        this.requestPaint();
      });
      entry.ariaPressed = String(!this.hiddenClasses.has(name));
      entry.prepend(createElement("i", { className: "dot", style: `background:${color}` }));
      return entry;
    });
    this.legend.replaceChildren(...(legendTitle ? [createElement("b", {}, legendTitle)] : []), ...entries);
  }

  // `view` is the zoom, and the offset in pixels of the network's center from the canvas's.
  resetView() {
    this.view = { zoom: 1, x: 0, y: 0 };
    this.requestPaint();
  }

  zoomAt(x, y, requestedFactor) {
    const zoom = clamp(this.view.zoom * requestedFactor, 0.5, MAX_ZOOM);
    const factor = zoom / this.view.zoom;
    const scaleOffset = (offset, anchor) => anchor + (offset - anchor) * factor;
    this.view = { zoom, x: scaleOffset(this.view.x, x - this.width / 2), y: scaleOffset(this.view.y, y - this.height / 2) };
    this.requestPaint();
  }

  dragTo({ clientX, clientY }) {
    const { x, y, view } = this.dragStart;
    this.hasDragged ||= Math.hypot(clientX - x, clientY - y) > DRAG_THRESHOLD;
    if (!this.hasDragged) return;
    this.view = { ...view, x: view.x + clientX - x, y: view.y + clientY - y };
    this.requestPaint();
  }

  // Returns the index of the nearest visible node, or null.
  findNode({ offsetX, offsetY }) {
    let nearest = null;
    let minDistance = PICK_DISTANCE;
    for (const node of this.visibleNodes) {
      const distance = Math.hypot(this.screenX[node] - offsetX, this.screenY[node] - offsetY);
      if (distance <= minDistance) [nearest, minDistance] = [node, distance];
    }
    return nearest;
  }

  showTooltip(event) {
    const node = this.findNode(event);
    const { tooltip } = this;
    tooltip.hidden = node === null;
    this.canvas.style.cursor = node === null ? "grab" : "pointer";
    if (node === null) return;
    tooltip.textContent = shortenLabel(this.scene.labels[node], 150);
    tooltip.style.left = `${clamp(this.screenX[node] + 10, 0, this.width - tooltip.offsetWidth)}px`;
    tooltip.style.top = `${clamp(this.screenY[node] + 10, 0, this.height - tooltip.offsetHeight)}px`;
  }

  requestPaint() {
    cancelAnimationFrame(this.paintRequest);
    this.paintRequest = requestAnimationFrame(() => this.paint());
  }

  projectNodes() {
    const { x, y, extent, keepAspect, classes, classColors } = this.scene;
    const { width, height, view } = this;
    let scales = [width, height].map((length, axis) => (view.zoom * (length - 2 * MARGIN)) / (extent[axis] || 1));
    if (keepAspect) scales = Array(2).fill(Math.min(...scales));
    this.screenX = Float32Array.from(x).map((value) => width / 2 + view.x + value * scales[0]);
    this.screenY = Float32Array.from(y).map((value) => height / 2 + view.y + value * scales[1]);
    const isShown = classColors.map(([name]) => !this.hiddenClasses.has(name));
    const isWithin = (value, length) => value > -MARGIN && value < length + MARGIN;
    this.visibleNodes = [...x.keys()]
      .filter((node) => isShown[classes[node]] && isWithin(this.screenX[node], width) && isWithin(this.screenY[node], height))
      .sort((left, right) => classes[left] - classes[right]); // rare classes are last, and so on top
  }

  paint() {
    cancelAnimationFrame(this.paintRequest);
    const { canvas } = this;
    const { edges, sizes, classes, classColors } = this.scene;
    this.width = this.viewport.clientWidth;
    this.height = this.viewport.clientHeight;
    this.tooltip.hidden = true;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    this.projectNodes();
    const { screenX, screenY, visibleNodes } = this;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);

    // A line of at most one device pixel takes the canvas's fast path.
    Object.assign(context, { strokeStyle: "#8a94a3", lineWidth: 0.99 / devicePixelRatio, globalAlpha: edges.length < 2000 ? 0.6 : 0.22 });
    context.beginPath();
    for (let index = 0; index < edges.length; index += 2) {
      context.moveTo(screenX[edges[index]], screenY[edges[index]]);
      context.lineTo(screenX[edges[index + 1]], screenY[edges[index + 1]]);
    }
    context.stroke();

    context.globalAlpha = 0.9;
    let paintedClass = null;
    for (const node of visibleNodes) {
      if (classes[node] !== paintedClass) context.fillStyle = classColors[(paintedClass = classes[node])][1];
      const radius = sizes[node] / 2;
      if (visibleNodes.length > MAX_CIRCLE_COUNT) {
        context.fillRect(screenX[node] - radius, screenY[node] - radius, 2 * radius, 2 * radius);
        continue;
      }
      context.beginPath();
      context.arc(screenX[node], screenY[node], radius, 0, 2 * Math.PI);
      context.fill();
    }
  }

  destroy() {
    this.resizeObserver.disconnect();
    cancelAnimationFrame(this.paintRequest);
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".overview");
  root.style.setProperty("--height", `${data.height}px`);
  root.overview ??= new Overview(root);
  root.overview.onNodeClick = (node) => setTriggerValue("node", node);
  root.overview.show(data.scene, data);
  const mountToken = (root.mountToken = {});
  return () => {
    if (root.mountToken !== mountToken) return; // Streamlit can clean up a call after the one that replaced it
    root.overview.destroy();
    root.overview = null;
  };
}
