// A row of panes above one legend. Linked panes share their zoom, pan and node positions.
const SCROLL_MEDIA_QUERY = "(max-width: 640px), (pointer: coarse)"; // where a swipe scrolls the page; also in panes.css

class Drawing {
  constructor(root) {
    this.root = root;
    this.panes = [];
    this.paneRow = createElement("div", { className: "panes" });
    this.legend = createElement("footer", { className: "legend" });
    this.timeSlider = new TimeSlider(() => this.panes.forEach((pane) => pane.showMarks(pane.data.marks)));
    root.append(this.paneRow, this.timeSlider.element, this.legend);
    this.scrollMedia = matchMedia(SCROLL_MEDIA_QUERY);
    this.scrollMedia.onchange = () => this.setGestures(!this.scrollMedia.matches);
    this.hasGestures = !this.scrollMedia.matches;
    this.resizeObserver = new ResizeObserver(() => {
      if (this.sizeKey !== this.getSizeKey()) this.fitPanes();
    });
    this.resizeObserver.observe(this.paneRow);
  }

  getSizeKey() {
    return `${this.paneRow.clientWidth} ${this.paneRow.clientHeight}`;
  }

  show(scene) {
    const style = getComputedStyle(this.root);
    this.scene = scene;
    this.highlight = null;
    this.textColor = style.color;
    this.backgroundColor = style.backgroundColor;
    this.fontFamily = style.fontFamily;
    this.changedIds = new Set();
    for (const { marks, ids } of scene.panes) {
      for (const { source, target } of marks.filter(({ kind }) => kind !== "suggested")) {
        this.changedIds.add(ids[source]);
        this.changedIds.add(ids[target]);
      }
    }
    this.showLegend();
    this.timeSlider.show(scene);
    if (this.panes.length !== scene.panes.length) {
      this.panes.forEach((pane) => pane.destroy());
      // All containers must exist before any network is created, because vis measures its container.
      this.panes = scene.panes.map(() => new Pane(this.paneRow, this));
      this.panes.forEach((pane) => pane.createNetwork());
      this.setGestures(this.hasGestures);
      this.sizeKey = this.getSizeKey();
    }
    this.panes.forEach((pane, index) => pane.show(scene.panes[index]));
  }

  setGestures(isEnabled) {
    this.hasGestures = isEnabled;
    this.panes.forEach((pane) => pane.setGestures(isEnabled));
  }

  toggleGestures() {
    this.setGestures(!this.hasGestures);
  }

  showLegend() {
    const createEntry = (symbol, label) => createElement("span", {}, symbol, shortenLabel(label, 120));
    const createDot = (color) => createElement("i", { className: "dot", style: `background:${color}` });
    const createLine = ({ color, width, dashes }) => {
      let lineStyle = "solid";
      if (dashes.length) lineStyle = dashes[0] > 3 ? "dashed" : "dotted";
      return createElement("i", { className: "line", style: `border-top:${Math.ceil(width)}px ${lineStyle} ${color}` });
    };
    const { legendTitle, classColors, styles, panes, weightLabel } = this.scene;
    const entries = classColors.map(([label, color]) => createEntry(createDot(color), label));
    if (legendTitle) entries.unshift(createElement("b", {}, legendTitle));
    if (panes[0].center !== null) entries.push(createEntry(createElement("i", { className: "dot center" }), "Centre"));
    entries.push(createEntry(createLine({ color: EDGE_COLOR, width: 1, dashes: [] }), weightLabel ?? "Edge"));
    if (panes.some(({ negativeEdges }) => negativeEdges.length)) {
      entries.push(createEntry(createLine({ color: EDGE_COLOR, width: 1, dashes: NEGATIVE_DASHES }), "Negative weight"));
    }
    entries.push(...Object.values(styles).map((style) => createEntry(createLine(style), style.label)));
    this.legend.replaceChildren(...entries);
  }

  fitPanes() {
    this.sizeKey = this.getSizeKey();
    this.panes.forEach((pane) => pane.fitToCanvas());
  }

  syncPanes(sourcePane, movedNodes) {
    if (!this.scene.linked) return;
    for (const { network } of this.panes.filter((pane) => pane !== sourcePane)) {
      network.moveTo({ position: sourcePane.network.getViewPosition(), scale: sourcePane.network.getScale() });
      for (const node of movedNodes) {
        const { x, y } = sourcePane.network.getPosition(node);
        network.moveNode(node, x, y);
      }
    }
  }

  // highlight: {nodes: [id]} for a node, {nodes: [id, id]} for a pair, or null
  setHighlight(highlight) {
    this.highlight = highlight;
    cancelAnimationFrame(this.redrawRequest);
    this.redrawRequest = requestAnimationFrame(() => this.panes.forEach((pane) => pane.network.redraw()));
  }

  destroy() {
    this.resizeObserver.disconnect();
    this.scrollMedia.onchange = null;
    cancelAnimationFrame(this.redrawRequest);
    this.panes.forEach((pane) => pane.destroy());
    this.root.replaceChildren();
  }
}
