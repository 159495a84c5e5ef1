// Building and updating elements, on every page. Strings only ever become text nodes.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | boolean | undefined>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) setAttribute(element, name, value);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** A drawing of one path. @param {Attributes} attributes @param {string} path */
export function svg(attributes, path) {
  const namespace = "http://www.w3.org/2000/svg";
  const element = document.createElementNS(namespace, "svg");
  for (const [name, value] of Object.entries(attributes)) setAttribute(element, name, value);
  element.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", path);
  return element;
}

export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const inputById = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * A button that is `aria-disabled` keeps its focus, but does nothing.
 * @param {Attributes} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
  const element = h("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", () => {
    if (element.getAttribute("aria-disabled") !== "true") action();
  });
  return element;
}

/** @param {Element} element @param {boolean} enabled */
export function enable(element, enabled) {
  setAttribute(element, "aria-disabled", !enabled && "true");
}

/** @param {Element} element @param {string} name @param {string | boolean | undefined} value */
export function setAttribute(element, name, value) {
  const text = value === true ? "" : value;
  if (text === false || text === undefined) element.removeAttribute(name);
  else if (element.getAttribute(name) !== text) element.setAttribute(name, text);
}

/** @param {Element} element @param {boolean} shown */
export function show(element, shown) {
  setAttribute(element, "hidden", !shown);
}

/** Whether its middle is in view, with nothing over it. @param {Element} element */
export function isOnScreen(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  const [x, y] = [left + width / 2, top + height / 2];
  // Less than the window, if the page is pinched larger or a keyboard covers it.
  const view = window.visualViewport ?? { offsetLeft: 0, offsetTop: 0, width: innerWidth, height: innerHeight };
  const [across, down] = [x - view.offsetLeft, y - view.offsetTop];
  const isInView = across > 0 && across < view.width && down > 0 && down < view.height;
  return isInView && element.contains(document.elementFromPoint(x, y));
}

/** @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Children that stay are not touched, so they keep their focus, selection and scroll position.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * One view for each model, for as long as the model lives.
 * @template {object} Model
 * @template View
 * @param {(model: Model) => View} make
 * @returns {(model: Model) => View}
 */
export function viewsOf(make) {
  /** @type {WeakMap<Model, View>} */
  const views = new WeakMap();
  return (model) => {
    const view = views.get(model) ?? make(model);
    views.set(model, view);
    return view;
  };
}

/** A tap shows all of the lines in it that are cut off. @template {HTMLElement} T @param {T} element */
export function expandable(element) {
  element.addEventListener("click", () => element.toggleAttribute("data-expanded"));
  return element;
}

/** Leaves room beside a field for a microphone. @param {HTMLElement} field */
export function dictatable(field) {
  return h("div", { class: "field" }, field);
}

/** Text for screen readers alone. @param {string} text */
export function screenReaderText(text) {
  return h("span", { class: "screen-reader-text" }, text);
}
