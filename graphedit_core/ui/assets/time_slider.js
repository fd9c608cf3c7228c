// Limits the edges of a drawing to those up to a time. It steps through the distinct times of the drawn edges.
class TimeSlider {
  constructor(onChange) {
    this.times = [];
    this.maxTime = Infinity;
    this.output = createElement("output");
    this.input = createElement("input", { type: "range", min: 0, ariaLabel: "Show edges up to" });
    this.input.oninput = () => {
      const index = Number(this.input.value);
      this.maxTime = index === this.times.length - 1 ? Infinity : this.times[index];
      this.showTime();
      onChange();
    };
    this.element = createElement("label", { className: "time" }, "Edges up to", this.input, this.output);
  }

  show({ panes, timeIsDate }) {
    const times = [...new Set(panes.flatMap((pane) => pane.times ?? []))].filter((time) => time !== null);
    times.sort((left, right) => left - right);
    if (String(times) !== String(this.times)) this.maxTime = Infinity;
    this.times = times;
    this.timeIsDate = timeIsDate;
    this.element.hidden = times.length < 2;
    if (this.element.hidden) return;
    this.input.max = times.length - 1;
    this.input.value = times.findLastIndex((time) => time <= this.maxTime);
    this.showTime();
  }

  showTime() {
    const time = this.times[this.input.value];
    const date = new Date(1000 * time).toJSON(); // null if out of range
    this.output.value = this.timeIsDate && date ? date.slice(0, 16).replace("T", " ") : String(time);
    this.input.ariaValueText = this.output.value;
  }
}
