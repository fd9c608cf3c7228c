// String children become text nodes, so user-supplied text is never parsed as markup.
function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== null));
  return element;
}

function createButton(text, label, onclick, className = "") {
  return createElement("button", { type: "button", title: label, ariaLabel: label, className, onclick }, text);
}

function formatPercent(probability) {
  if (probability < 0.005) return "<1%";
  if (probability > 0.995) return ">99%";
  return `${Math.round(100 * probability)}%`;
}

function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// Elides the middle, because similar names differ as often at the end as at the start.
function shortenLabel(label, maxLength) {
  const characters = [...label];
  if (characters.length <= maxLength) return label;
  const tailLength = Math.floor((maxLength - 1) / 2);
  return `${characters.slice(0, maxLength - 1 - tailLength).join("")}…${characters.slice(-tailLength).join("")}`;
}

function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

function emitEvent(name, detail) {
  dispatchEvent(new CustomEvent(name, { detail }));
}
