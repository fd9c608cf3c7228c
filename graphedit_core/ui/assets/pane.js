// One drawing. vis-network handles nodes, marked edges and pointer events. Labels are painted here, because vis lets
// them overlap.
const DENSE_NODE_COUNT = 60; // a pane with more nodes is drawn with less detail
const MAX_LABEL_LENGTH = 22;

// Returns the median distance from a node to the nearest other node.
function getMedianSpacing(positions) {
  const spacings = positions.map(([x, y], node) =>
    Math.min(...positions.map(([otherX, otherY], other) => (other === node ? 1 : Math.hypot(x - otherX, y - otherY)))));
  return spacings.sort((left, right) => left - right)[Math.floor(spacings.length / 2)];
}

class Pane {
  constructor(parent, drawing) {
    this.drawing = drawing;
    this.title = createElement("b");
    this.caption = createElement("span", { className: "count" });
    this.playButton = createButton("▶ Play", "Play the reverse process", () => this.playFrames());
    this.canvas = createElement("div", { className: "canvas", role: "img" });
    const fitButton = createButton("Show all", "Show all of the drawing", () => drawing.fitPanes());
    this.moveButton = createButton("Move", "Drag and zoom the drawing instead of scrolling the page", () => drawing.toggleGestures(), "move");
    const header = createElement("header", {}, this.title, this.caption, this.playButton, this.moveButton, fitButton);
    this.container = createElement("section", { className: "pane" }, header, this.canvas);
    parent.append(this.container);
  }

  createNetwork() {
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    this.network = new vis.Network(this.canvas, {}, {
      physics: false,
      autoResize: false,
      layout: { improvedLayout: false },
      nodes: { shape: "dot", chosen: false },
      edges: { smooth: false, chosen: false, arrows: { to: { scaleFactor: 0.5 } } },
      interaction: { hover: true, tooltipDelay: 120, selectConnectedEdges: false, hoverConnectedEdges: false, zoomSpeed: 0.6 },
    });
    const { network, drawing } = this;
    network.on("beforeDrawing", (context) => this.data && this.paintEdges(context));
    network.on("afterDrawing", (context) => this.data && this.paintLabels(context));
    network.on("hoverNode", ({ node }) => this.handleHover({ nodes: [this.data.ids[node]] }));
    network.on("hoverEdge", ({ edge }) => {
      const { source, target, key } = this.edges.get(edge).mark;
      this.handleHover({ nodes: [this.data.ids[source], this.data.ids[target]], key });
    });
    network.on("blurNode", () => this.handleHover(null));
    network.on("blurEdge", () => this.handleHover(null));
    network.on("zoom", () => drawing.syncPanes(this, []));
    // vis emits "dragging" before it updates the positions.
    network.on("dragging", ({ nodes }) => queueMicrotask(() => drawing.syncPanes(this, nodes)));
    network.on("dragEnd", ({ nodes }) => drawing.syncPanes(this, nodes));
    network.on("click", ({ nodes, edges }) => {
      if (nodes.length) drawing.onNodeClick?.(this.data.ids[nodes[0]]);
      else if (edges.length) drawing.onEdgeClick?.(this.edges.get(edges[0]).mark.key);
    });
  }

  setGestures(isEnabled) {
    this.network.setOptions({ interaction: { dragView: isEnabled, dragNodes: isEnabled, zoomView: isEnabled } });
    this.canvas.classList.toggle("scrolls-page", !isEnabled);
    this.moveButton.ariaPressed = String(isEnabled);
  }

  handleHover(highlight) {
    this.canvas.style.cursor = highlight ? "pointer" : "";
    this.drawing.setHighlight(highlight);
    this.drawing.onHover?.(highlight);
  }

  show(data) {
    const layoutChanged = JSON.stringify([data.ids, data.positions]) !== JSON.stringify([this.data?.ids, this.data?.positions]);
    this.data = data;
    this.edgeLayer = new EdgeLayer(data);
    this.indexById = new Map(data.ids.map((id, node) => [id, node]));
    this.degree = data.ids.map(() => 0);
    data.edges.forEach((node) => this.degree[node]++);
    this.title.textContent = data.title;
    this.playButton.hidden = !data.frames.length;
    clearTimeout(this.frameTimer);
    if (layoutChanged) this.fitToCanvas();
    else this.nodes.update(data.ids.map((_, node) => this.getNodeOptions(node)));
    this.showMarks(data.marks);
  }

  getNodeOptions(node) {
    const { colors, center, tooltips, ids } = this.data;
    const { textColor, changedIds } = this.drawing;
    const isCenter = node === center;
    const isFaded = ids.length > DENSE_NODE_COUNT && changedIds.size > 0 && !changedIds.has(ids[node]) && !isCenter;
    const weight = Math.sqrt(this.degree[node] / Math.max(...this.degree, 1));
    let sizeFactor = 0.7 + 0.5 * weight;
    if (isCenter) sizeFactor = 1.6;
    if (isFaded) sizeFactor = 0.5 + 0.3 * weight;
    return {
      id: node,
      title: tooltips[node],
      size: this.radius * sizeFactor,
      opacity: isFaded ? 0.5 : 1,
      borderWidth: isCenter ? 3 : 1,
      color: { background: colors[node], border: isCenter ? textColor : "#ffffffb0" },
    };
  }

  // Scales the positions to fill the canvas at a zoom of 1.
  fitToCanvas() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const { positions, keepAspect } = this.data;
    const maxStretch = keepAspect ? 1 : 1.7;
    const getExtent = (axis) => Math.max(...positions.map((position) => Math.abs(2 * position[axis] - 1)), 0.3);
    const maxScaleX = (width - 64) / getExtent(0);
    const maxScaleY = (height - 60) / getExtent(1);
    const scaleX = Math.min(maxScaleX, maxStretch * maxScaleY);
    const scaleY = Math.min(maxScaleY, maxStretch * maxScaleX);
    this.radius = clamp(0.15 * Math.sqrt((width * height) / positions.length), 2.5, 10);
    // Coordinates can put nodes close together, and zooming in also enlarges the nodes.
    if (keepAspect) this.radius = clamp(0.4 * scaleX * getMedianSpacing(positions), 2.5, this.radius);
    this.nodes = new vis.DataSet(
      positions.map(([x, y], node) => ({ ...this.getNodeOptions(node), x: (x - 0.5) * scaleX, y: (y - 0.5) * scaleY })),
    );
    this.edges = new vis.DataSet(this.edges.get().filter((edge) => Math.max(edge.from, edge.to) < positions.length));
    this.network.setSize(`${width}px`, `${height}px`); // fractional sizes blur the canvas
    this.network.setData({ nodes: this.nodes, edges: this.edges });
    this.network.moveTo({ position: { x: 0, y: 0 }, scale: 1 });
  }

  showMarks(marks, caption) {
    const { styles } = this.drawing.scene;
    const { maxTime } = this.drawing.timeSlider;
    const { labels, ids, directed } = this.data;
    const { edgeLayer } = this;
    edgeLayer.select(marks, maxTime);
    const kindOrder = Object.keys(styles);
    const visibleMarks = marks.filter((mark) => mark.kind in styles && !(edgeLayer.getEdge(mark)?.time > maxTime));
    visibleMarks.sort((left, right) => kindOrder.indexOf(left.kind) - kindOrder.indexOf(right.kind));
    const changeCount = visibleMarks.filter(({ kind }) => kind !== "suggested").length;
    const widthFactor = clamp(Math.sqrt(30 / (changeCount + 1)), 0.4, ids.length > DENSE_NODE_COUNT ? 0.85 : 1);
    this.edges.clear();
    this.edges.add(visibleMarks.map((mark) => {
      const { source, target, kind } = mark;
      const { label, color, width, dashes } = styles[kind];
      let title = `${labels[source]} ${directed ? "→" : "–"} ${labels[target]}\n${label}`;
      if (mark.probability !== undefined) title += `, ${formatPercent(mark.probability)} likely`;
      if (mark.weight !== undefined) title += `\nWeight: ${mark.weight.toLocaleString("en", { maximumSignificantDigits: 4 })}`;
      if (mark.key) title += "\nClick to tick or untick";
      const weightWidth = kind === "suggested" ? 0 : (mark.width ?? 0);
      return {
        mark,
        title,
        color,
        from: source,
        to: target,
        width: Math.max(width * widthFactor, weightWidth, 1),
        dashes: dashes.length ? dashes : false,
        arrows: { to: { enabled: edgeLayer.getEdge(mark)?.isArc ?? directed, scaleFactor: 0.5 } },
        smooth: { enabled: edgeLayer.isMutual(mark), type: "curvedCW", roundness: 0.12 },
      };
    }));
    this.caption.textContent = caption ?? `${formatCount(ids.length, "node")}, ${formatCount(edgeLayer.count, "edge")}`;
    this.canvas.ariaLabel = `${this.data.title}: ${this.caption.textContent}`;
    this.network.redraw();
  }

  // Frame -1 is the state before the first reverse step.
  playFrames(frameIndex = -1) {
    const { frames, marks } = this.data;
    clearTimeout(this.frameTimer);
    if (frameIndex === frames.length) {
      this.showMarks(marks);
      return;
    }
    const frameMarks = frames[frameIndex] ?? marks.filter(({ kind }) => kind === "added");
    this.showMarks(frameMarks, `Step ${frameIndex + 1} of ${frames.length}`);
    this.frameTimer = setTimeout(() => this.playFrames(frameIndex + 1), clamp(3500 / frames.length, 150, 700));
  }

  getHighlightedNodes() {
    const ids = this.drawing.highlight?.nodes ?? [];
    return ids.map((id) => this.indexById.get(id)).filter((node) => node !== undefined);
  }

  paintEdges(context) {
    const positions = this.network.getPositions();
    const scale = this.network.getScale();
    const { edgeLayer } = this;
    const { unmarkedEdges } = edgeLayer;
    const strokeEdges = (edges, color, alpha, width) => {
      Object.assign(context, { strokeStyle: color, globalAlpha: alpha, lineWidth: width / scale });
      edgeLayer.strokeEdges(context, edges, positions, scale);
    };
    if (this.data.ids.some((_, node) => !positions[node])) return; // the data was replaced, and the nodes not yet
    context.save();
    edgeLayer.paint(context, positions, scale, (node) => this.nodes.get(node).size);
    if (this.drawing.changedIds.size) {
      // Unlike a lower stroke alpha, an overlay also lightens areas where overlapping edges are opaque.
      const corner = this.network.DOMtoCanvas({ x: 0, y: 0 });
      context.fillStyle = this.drawing.backgroundColor;
      context.globalAlpha = unmarkedEdges.length > 2000 ? 0.55 : 0.25;
      context.fillRect(corner.x, corner.y, this.canvas.clientWidth / scale, this.canvas.clientHeight / scale);
    }
    const highlighted = this.getHighlightedNodes();
    if (highlighted.length === 2) strokeEdges([{ source: highlighted[0], target: highlighted[1] }], "#f0c419", 0.75, 10);
    if (highlighted.length === 1) {
      const [node] = highlighted;
      const incidentEdges = unmarkedEdges.filter(({ source, target }) => source === node || target === node);
      strokeEdges(incidentEdges, this.drawing.textColor, 0.6, 1);
    }
    context.restore();
  }

  // Labels are painted by decreasing priority wherever they do not overlap, so zooming in shows more of them.
  paintLabels(context) {
    const { labels, center, ids } = this.data;
    const { textColor, backgroundColor, fontFamily, changedIds } = this.drawing;
    const positions = this.network.getPositions();
    const scale = this.network.getScale();
    const highlighted = this.getHighlightedNodes();
    const getPriority = (node) => {
      let priority = this.degree[node];
      if (highlighted.includes(node)) priority += 4e6;
      if (node === center) priority += 2e6;
      if (changedIds.has(ids[node])) priority += 1e6;
      return priority;
    };
    const isDense = labels.length > DENSE_NODE_COUNT;
    const maxLabelCount = (isDense ? this.canvas.clientWidth / 36 : DENSE_NODE_COUNT) * scale ** 2;
    const minX = this.network.DOMtoCanvas({ x: 2, y: 0 }).x;
    const maxX = this.network.DOMtoCanvas({ x: this.canvas.clientWidth - 2, y: 0 }).x;
    const margin = isDense && highlighted.length < 2 ? 36 : 0; // keeps labels from covering a cluster's changes
    const overlaps = (box, other) =>
      Math.abs(box.x - other.x) < box.halfWidth + other.halfWidth + margin / scale && Math.abs(box.y - other.y) < (14 + margin) / scale;
    const nodeBoxes = isDense ? [] : Object.values(positions).map(({ x, y }) => ({ x, y, halfWidth: this.radius }));
    const labelBoxes = [];
    context.save();
    Object.assign(context, {
      textAlign: "center",
      textBaseline: "middle",
      fillStyle: textColor,
      strokeStyle: backgroundColor,
      lineWidth: 3 / scale,
      lineJoin: "round",
    });
    for (const node of [...labels.keys()].sort((left, right) => getPriority(right) - getPriority(left))) {
      if (labelBoxes.length > maxLabelCount || !positions[node]) break;
      const label = shortenLabel(labels[node], MAX_LABEL_LENGTH);
      const fontWeight = highlighted.includes(node) || node === center ? 700 : 400;
      context.font = `${fontWeight} ${12 / scale}px ${fontFamily}`;
      const { x, y } = positions[node];
      if (x < minX || x > maxX) continue;
      const halfWidth = context.measureText(label).width / 2 + 2 / scale;
      const offset = this.nodes.get(node).size + 8 / scale;
      const candidates = [offset, -offset]
        .map((dy) => ({ x: clamp(x, minX + halfWidth, maxX - halfWidth), y: y + dy, halfWidth }))
        .filter((candidate) => !labelBoxes.some((other) => overlaps(candidate, other)));
      const box = candidates.find((candidate) => !nodeBoxes.some((other) => overlaps(candidate, other))) ?? candidates[0];
      if (!box) continue;
      labelBoxes.push(box);
      context.strokeText(label, box.x, box.y);
      context.fillText(label, box.x, box.y);
    }
    context.restore();
  }

  destroy() {
    clearTimeout(this.frameTimer);
    this.network.destroy();
    this.container.remove();
  }
}
