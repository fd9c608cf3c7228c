// The edges of one pane that no mark covers. They are painted here, because vis takes a second for 10,000 edges.
const EDGE_COLOR = "#8a94a3";
const NEGATIVE_DASHES = [4, 3];
const MUTUAL_ARC_OFFSET = 2.5; // pixels between each arc of a mutual pair and the line through its nodes

class EdgeLayer {
  constructor(data) {
    const undirectedEdges = new Set(data.undirectedEdges);
    const negativeEdges = new Set(data.negativeEdges);
    this.directed = data.directed;
    this.nodeCount = data.ids.length;
    this.edges = Array.from({ length: data.edges.length / 2 }, (_, index) => ({
      source: data.edges[2 * index],
      target: data.edges[2 * index + 1],
      isArc: data.directed && !undirectedEdges.has(index),
      isNegative: negativeEdges.has(index),
      width: data.widths?.[index] ?? 1,
      time: data.times?.[index] ?? -Infinity,
    }));
    this.edgesByKey = new Map(this.edges.map((edge) => [this.getKey(edge), edge]));
    this.select([], Infinity);
  }

  getKey({ source, target }) {
    if (this.directed || source < target) return source * this.nodeCount + target;
    return target * this.nodeCount + source;
  }

  getEdge(endpoints) {
    return this.edgesByKey.get(this.getKey(endpoints));
  }

  isMutual({ source, target }) {
    const reverse = { source: target, target: source };
    return this.directed && (this.markedKeys.has(this.getKey(reverse)) || Boolean(this.getEdge(reverse)?.isArc));
  }

  // Selects the edges up to maxTime that `marks` do not cover, and counts the edges that the pane then shows.
  select(marks, maxTime) {
    const getShare = (edge) => (this.directed && !edge.isArc ? 0.5 : 1); // such an edge is listed in both directions
    const hiddenKeys = new Set(marks.filter(({ kind }) => kind === "hidden").map((mark) => this.getKey(mark)));
    const shownEdges = this.edges.filter((edge) => edge.time <= maxTime && !hiddenKeys.has(this.getKey(edge)));
    const addedCount = marks.filter((mark) => mark.kind === "add" && !this.getEdge(mark)).length;
    this.count = Math.ceil(shownEdges.reduce((sum, edge) => sum + getShare(edge), addedCount));
    this.markedKeys = new Set(marks.map((mark) => this.getKey(mark)));
    this.unmarkedEdges = shownEdges.filter((edge) => !this.markedKeys.has(this.getKey(edge)));
    this.batches = new Map(); // edges of one style, which are stroked as one path
    for (const edge of this.unmarkedEdges) {
      const style = `${edge.width} ${edge.isNegative}`;
      edge.isOffset = edge.isArc && this.isMutual(edge);
      if (!this.batches.has(style)) this.batches.set(style, []);
      this.batches.get(style).push(edge);
    }
  }

  getSegment(edge, positions, scale) {
    const tail = positions[edge.source];
    const head = positions[edge.target];
    if (!edge.isOffset) return [tail, head];
    const factor = MUTUAL_ARC_OFFSET / scale / (Math.hypot(head.x - tail.x, head.y - tail.y) || 1);
    return [tail, head].map(({ x, y }) => ({ x: x + factor * (head.y - tail.y), y: y - factor * (head.x - tail.x) }));
  }

  strokeEdges(context, edges, positions, scale) {
    context.beginPath();
    for (const edge of edges) {
      const [tail, head] = this.getSegment(edge, positions, scale);
      context.moveTo(tail.x, tail.y);
      context.lineTo(head.x, head.y);
    }
    context.stroke();
  }

  paint(context, positions, scale, getNodeSize) {
    const edgeCount = this.unmarkedEdges.length;
    context.strokeStyle = EDGE_COLOR;
    context.fillStyle = EDGE_COLOR;
    context.globalAlpha = clamp(10 / Math.sqrt(edgeCount + 1), 0.1, 0.7);
    for (const batch of this.batches.values()) {
      const { width, isNegative } = batch[0];
      // A line of at most one device pixel takes the canvas's fast path.
      context.lineWidth = (edgeCount > 1000 ? (0.99 * width) / devicePixelRatio : width) / scale;
      context.setLineDash(isNegative ? NEGATIVE_DASHES.map((length) => length / scale) : []);
      this.strokeEdges(context, batch, positions, scale);
    }
    context.setLineDash([]);
    if (edgeCount > 2000 * scale) return; // arrowheads are indistinguishable at this zoom
    for (const edge of this.unmarkedEdges.filter(({ isArc }) => isArc)) {
      const [tail, head] = this.getSegment(edge, positions, scale);
      const angle = Math.atan2(head.y - tail.y, head.x - tail.x);
      const offset = getNodeSize(edge.target) + 1;
      const length = (6 + edge.width) / Math.sqrt(scale);
      const x = head.x - offset * Math.cos(angle);
      const y = head.y - offset * Math.sin(angle);
      context.beginPath();
      context.moveTo(x, y);
      for (const rotation of [-0.4, 0.4]) {
        context.lineTo(x - length * Math.cos(angle + rotation), y - length * Math.sin(angle + rotation));
      }
      context.fill();
    }
  }
}
