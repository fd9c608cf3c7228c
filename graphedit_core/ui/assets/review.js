// The list of suggestions. A decision shows at once and stays in the outbox until the server acknowledges it,
// so quick clicks are never lost to a rerun that is still under way.
class ReviewList {
  constructor(root) {
    this.outbox = [];
    this.deferredButtons = [];
    this.serial = 0;
    this.rows = new Map();
    this.thresholdOutput = createElement("output");
    this.slider = createElement("input", { type: "range", min: 0, max: 100, ariaLabel: "Tick everything at least this likely" });
    this.slider.oninput = () => this.render(this.getThresholdCommand());
    this.slider.onchange = () => this.sendCommand(this.getThresholdCommand());
    this.list = createElement("ul");
    const bulk = createElement("div", { className: "bulk" },
      createElement("label", {}, "Tick from", this.slider, this.thresholdOutput),
      createButton("All", "Tick all", () => this.sendCommand({ type: "threshold", value: 0 })),
      createButton("None", "Untick all", () => this.sendCommand({ type: "threshold", value: 2 })),
      createButton("Reject rest", "Reject all that are not ticked", () => this.sendCommand({ type: "reject_rest" })));
    root.replaceChildren(bulk, this.list);
  }

  getThresholdCommand() {
    return { type: "threshold", value: this.slider.value / 100 };
  }

  sendCommand(command) {
    this.serial = Math.max(this.serial, this.data.lastSerial, Date.now()) + 1;
    this.outbox.push({ ...command, serial: this.serial });
    this.flushOutbox(2000);
    this.render();
  }

  // Streamlit drops a message that another supersedes. A retry restarts the script run, so the timeout doubles.
  flushOutbox(timeout) {
    clearTimeout(this.retryTimer);
    if (!this.outbox.length || !this.list.isConnected) return;
    this.trigger("commands", [...this.outbox]);
    this.retryTimer = setTimeout(() => this.flushOutbox(2 * timeout), timeout);
  }

  show(data, trigger) {
    const rowsJson = JSON.stringify([data.rows.map(({ verdict, evidence, ...row }) => row), data.remainingCount]);
    this.data = data;
    this.trigger = trigger;
    this.outbox = this.outbox.filter(({ serial }) => serial > data.lastSerial);
    if (rowsJson !== this.rowsJson) {
      this.rowsJson = rowsJson;
      this.rows = new Map(data.rows.map((row) => [row.key, this.createRow(row)]));
      const moreButton = createButton(`Show more (${data.remainingCount.toLocaleString("en")} left)`, "Show more", () => this.sendCommand({ type: "more" }), "more");
      this.list.replaceChildren(...this.rows.values(), ...(data.remainingCount ? [moreButton] : []));
    }
    if (!this.outbox.length) this.slider.value = Math.floor(100 * data.threshold);
    this.render();
    if (!this.outbox.length) this.deferredButtons.splice(0).forEach((button) => button.click());
  }

  // Apply, Close or a change of page is deferred until the outbox is empty.
  deferClick(click) {
    const button = click.target.closest?.('[data-testid^="stBaseButton"], a');
    if (!button || !this.outbox.length || !this.list.isConnected) return;
    click.preventDefault();
    click.stopPropagation();
    this.deferredButtons = [button];
  }

  createRow({ key, nodes, text, probability, action, flippable }) {
    const checkbox = createElement("input", { type: "checkbox", ariaLabel: `Accept ${text}`, onclick: () => this.toggleVerdict(key, "accepted") });
    const bar = createElement("span", { className: "probability", style: `--fraction:${100 * probability}%` }, formatPercent(probability));
    const description = createElement("span", { className: "description" }, createElement("b", {}, text), createElement("small"));
    return createElement("li", {
        onpointerenter: () => emitEvent("graphedit-row-hover", { nodes }),
        onpointerleave: () => emitEvent("graphedit-row-hover", null),
      },
      createElement("label", { className: action }, checkbox, description, bar),
      flippable ? createButton("⇄", `Flip the direction of ${text}`, () => this.sendCommand({ type: "flip", key })) : null,
      this.data.selectable ? createButton("◎", `Show ${text} in its egonet`, () => this.sendCommand({ type: "select", key })) : null,
      createButton("✕", `Reject ${text}`, () => this.toggleVerdict(key, "rejected"), "reject"));
  }

  toggleVerdict(key, verdict) {
    this.sendCommand({ type: "decide", key, verdict: this.rows.get(key)?.dataset.verdict === verdict ? "open" : verdict });
  }

  render(preview) {
    this.thresholdOutput.value = `${this.slider.value}%`;
    for (const row of this.data.rows) {
      let { verdict } = row;
      for (const command of [...this.outbox, preview ?? {}]) {
        if (command.type === "decide" && command.key === row.key) verdict = command.verdict;
        if (command.type === "threshold" && verdict !== "rejected") verdict = row.probability >= command.value ? "accepted" : "open";
        if (command.type === "reject_rest" && verdict === "open") verdict = "rejected";
      }
      const item = this.rows.get(row.key);
      item.dataset.verdict = verdict;
      item.querySelector("input").checked = verdict === "accepted";
      // A reason arrives later than its row, and is written in place.
      const evidence = item.querySelector("small");
      if (evidence.textContent !== row.evidence) evidence.textContent = row.evidence;
      evidence.parentElement.title = `${row.text}\n${row.evidence}`;
    }
    this.list.ariaBusy = String(this.outbox.length > 0);
  }

  scrollToRow(key) {
    this.rows.forEach((item, rowKey) => item.classList.toggle("highlighted", rowKey === key));
    const item = this.rows.get(key);
    if (item) this.list.scrollTo({ top: item.offsetTop - this.list.clientHeight / 3, behavior: "smooth" });
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".review");
  root.style.setProperty("--height", data.height);
  root.review ??= new ReviewList(root);
  const { review } = root;
  review.show(data, setTriggerValue);
  root.abortController?.abort();
  root.abortController = new AbortController();
  const { signal } = root.abortController;
  addEventListener("click", (click) => review.deferClick(click), { signal, capture: true });
  addEventListener("graphedit-edge-click", ({ detail }) => review.toggleVerdict(detail, "accepted"), { signal });
  addEventListener("graphedit-edge-hover", ({ detail }) => review.scrollToRow(detail), { signal });
  return () => {
    if (!signal.aborted) root.abortController.abort(); // else the controller belongs to a later call
  };
}
