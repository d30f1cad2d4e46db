// Small helpers for the document. Text only ever enters it as text nodes, so a scene's name cannot become markup.

const byId = (id) => document.getElementById(id);

/** Makes an element with some properties and children. Children that are empty or false are left out. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** A dot of one colour, for a legend or a cell. */
function swatch(colour) {
  const dot = element("span", { className: "swatch" });
  dot.style.background = colour;
  return dot;
}

const thousands = (count) => count.toLocaleString("en");
const countOf = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
